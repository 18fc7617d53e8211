"""Running calls in processes of their own, on this machine or under Slurm, through submitit."""

import os
import shlex
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import submitit
from submitit.core.utils import UncompletedJobError

from eigendecay.experiments.config import choose

DAY_MINUTES, MOST_REQUEUES = 24 * 60, 20


class _Resumable[T](submitit.helpers.Checkpointable):
    """A job that is queued again when pre-empted or out of time. Bad input is its value."""

    def __init__(self, call: Callable[[], T]) -> None:
        self.call = call

    def __call__(self) -> T | Exception:
        try:
            return self.call()
        except (ValueError, OSError) as error:
            return ValueError(str(error))


@dataclass(frozen=True)
class Cluster:
    """``kind`` is ``local`` or ``slurm``, and ``parameters`` are those of submitit's AutoExecutor.

    At most ``jobs`` run at once: by default one on this machine, and all of them under Slurm.
    """

    kind: str = "local"
    jobs: int | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        choose("cluster", self.kind, ("local", "slurm"))
        if self.jobs is not None and self.jobs < 1:
            raise ValueError(f"jobs must be at least 1, got {self.jobs}")

    def _executor(self, logs: Path, slot: int) -> submitit.AutoExecutor:
        usual = {"name": "eigendecay", "timeout_min": DAY_MINUTES, "cpus_per_task": 4}
        try:
            executor = submitit.AutoExecutor(
                logs,
                cluster=self.kind,
                slurm_max_num_timeout=MOST_REQUEUES,
                local_max_num_timeout=MOST_REQUEUES,
                local_python=self._python(slot) if self.kind == "local" else None,
            )
            executor.update_parameters(**usual | dict(self.parameters))
        except (RuntimeError, NameError, AssertionError) as error:
            raise ValueError(f"cannot use {self.kind}: {' '.join(str(error).split())}") from error
        return executor

    def _python(self, slot: int) -> str:
        """The command that starts a local job with its share of our cores, and one of our GPUs.

        submitit's ``local_setup`` would go through a shell, and under bash it loses the job's id.
        """
        import torch

        threads = max(joblib.cpu_count() // (self.jobs or 1), 1)
        every = ",".join(map(str, range(torch.cuda.device_count())))
        gpus = os.environ.get("CUDA_VISIBLE_DEVICES", every).split(",")
        share = [
            f"OMP_NUM_THREADS={os.environ.get('OMP_NUM_THREADS') or threads}",
            f"CUDA_VISIBLE_DEVICES={gpus[slot % len(gpus)]}",
        ]
        return shlex.join(["env", *share, sys.executable])

    def run[T](
        self, calls: Mapping[int, Callable[[], T]], logs: Path
    ) -> Iterator[tuple[int, Callable[[], T]]]:
        """As each call ends, its key and a function that gives its value or raises its error.

        If this is interrupted, the jobs are cancelled.
        """
        waiting = deque(calls)
        slots = range(self.jobs or (1 if self.kind == "local" else len(calls)))
        running: dict[int, tuple[int, submitit.Job[Any]]] = {}
        try:
            while waiting or running:
                for slot in [slot for slot in slots if slot not in running][: len(waiting)]:
                    key, executor = waiting.popleft(), self._executor(logs, slot)
                    running[slot] = key, executor.submit(_Resumable(calls[key]))
                time.sleep(0.2)
                for slot in [slot for slot, (_, job) in running.items() if job.done()]:
                    key, job = running.pop(slot)
                    yield key, partial(_value, job)
        except UncompletedJobError as error:
            raise OSError(f"{self.kind} refused the job: {error}".strip()) from error
        finally:
            for _, job in running.values():
                job.cancel(check=False)


def _value[T](job: "submitit.Job[T | Exception]") -> T:
    try:
        value = job.result()
    except UncompletedJobError as error:
        raise OSError(f"job {job.job_id} died: see {job.paths.stderr}") from error
    if isinstance(value, Exception):
        raise value
    return value
