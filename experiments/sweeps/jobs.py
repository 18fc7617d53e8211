"""Many measurements, of which any may fail, here or on a cluster. Importing it loads no torch."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from eigendecay.experiments.study import Workspace

if TYPE_CHECKING:
    from eigendecay.experiments.result import Result
    from eigendecay.experiments.sweeps.cache import Cache


@dataclass(frozen=True)
class Job:
    """``measure(cache, *arguments)`` gives JSON values, and ``tags`` say what they are of."""

    tags: dict[str, Any]
    measure: Callable[..., dict[str, Any]]
    arguments: tuple[Any, ...]

    def __str__(self) -> str:
        return ", ".join(f"{key} {value}" for key, value in self.tags.items())

    def do(self, cache: "Cache") -> "Result":
        return cache.measured(self.measure, *self.arguments)

    def is_due(self, cache: "Cache") -> bool:
        """Whether it is worth sending away. Images that cannot be read fail sooner here."""
        try:
            return not cache.path(self.measure, *self.arguments).exists()
        except (ValueError, OSError):
            return False


def sweep(workspace: Workspace, jobs: Sequence[Job]) -> dict[str, Any]:
    """Do the jobs that are not done yet.

    ``runs`` has each finished job's tags, measurements and environment, in the order given.
    ``failed`` has the tags and error of each other one. If none finishes, that is an error.
    """
    runs, failed = {}, {}
    for count, (index, outcome) in enumerate(_outcomes(workspace, jobs), 1):
        job = jobs[index]
        try:
            result = outcome()
        except Exception as error:  # Whatever one job raises, the others are still wanted.
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            failed[index] = job.tags | {"error": cause}
            print(f"[{count}/{len(jobs)}] failed: {job}: {cause}", file=sys.stderr)
        else:
            runs[index] = job.tags | result.data | {"environment": result.environment}
            print(f"[{count}/{len(jobs)}] {job}", file=sys.stderr)
    if not runs:
        raise ValueError(f"every run failed, the first with: {failed[0]['error']}")
    return {"runs": [runs[i] for i in sorted(runs)], "failed": [failed[i] for i in sorted(failed)]}


def _outcomes(
    workspace: Workspace, jobs: Sequence[Job]
) -> Iterator[tuple[int, Callable[[], "Result"]]]:
    """Each job's index, and a call that gives its result or raises its error."""
    from eigendecay.experiments.sweeps.cache import Cache

    cache, cluster = Cache(workspace), workspace.cluster
    away = {index: job for index, job in enumerate(jobs) if cluster and job.is_due(cache)}
    for index, job in enumerate(jobs):
        if index not in away:
            yield index, partial(job.do, cache)
    if cluster and away:
        calls = {index: partial(_alone, workspace, job) for index, job in away.items()}
        yield from cluster.run(calls, cache.folder / "logs")


def _alone(workspace: Workspace, job: Job) -> "Result":
    from eigendecay.experiments.sweeps.cache import Cache

    return job.do(Cache(workspace))
