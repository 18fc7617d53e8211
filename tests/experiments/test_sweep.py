"""Sweeps resume, share, survive failures and go to a cluster."""

import gc
import os
import signal
import subprocess
import sys
import time
import weakref
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from eigendecay.experiments.objectives import methods
from eigendecay.experiments.result import Result
from eigendecay.experiments.runtime.hardware import Graphed
from eigendecay.experiments.studies import fig3, fig4
from eigendecay.experiments.study import Workspace, run_study
from eigendecay.experiments.sweeps.cache import Cache
from eigendecay.experiments.sweeps.cluster import Cluster
from eigendecay.experiments.sweeps.inputs import Source
from eigendecay.experiments.sweeps.jobs import Job, sweep
from eigendecay.experiments.training.batches import Batches
from eigendecay.experiments.training.learner import Learner


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "data", tmp_path / "runs")


def without_environments(data):
    return [{k: v for k, v in run.items() if k != "environment"} for run in data["runs"]]


def test_a_failed_job_is_reported_and_only_it_is_tried_again(workspace, capsys):
    calls, broken = [], {2}

    def square(cache, x):
        calls.append(x)
        if x in broken:
            raise RuntimeError("out of memory\nand a long story")
        return {"square": x * x}

    jobs = [Job({"x": x}, square, (x,)) for x in (1, 2, 3)]
    found = sweep(workspace, jobs)
    assert without_environments(found) == [{"x": 1, "square": 1}, {"x": 3, "square": 9}]
    assert found["failed"] == [{"x": 2, "error": "out of memory"}]
    assert "failed: x 2: out of memory" in capsys.readouterr().err
    with pytest.raises(ValueError, match="every run failed, the first with: out of memory"):
        sweep(workspace, jobs[1:2])
    broken.clear()
    assert [run["square"] for run in sweep(workspace, jobs)["runs"]] == [1, 4, 9]
    assert calls == [1, 2, 3, 2, 2]
    next(workspace.runs.glob("measured/*.json")).write_text("{")
    assert [run["square"] for run in sweep(workspace, jobs)["runs"]] == [1, 4, 9]
    assert len(calls) == 6


def test_an_encoder_takes_no_limit_that_it_would_ignore():
    with pytest.raises(ValueError, match="set config's limit"):
        replace(fig4.SCALES["smoke"].net, images=Source("gratings", limit=60))


def test_a_measurement_of_other_images_is_not_reused(workspace):
    def brightness(cache, source):
        return {"mean": float(cache.images(source).items.mean())}

    workspace.data.mkdir()
    for level in (10, 20):
        np.savez(workspace.data / "cifar10.npz", X=np.full((4, 8, 8, 3), level, np.uint8))
        (run,) = sweep(workspace, [Job({}, brightness, (Source("cifar10"),))])["runs"]
        assert run["mean"] == level


def test_studies_share_their_encoders(workspace, monkeypatch):
    run_study("fig3", "smoke", workspace)
    monkeypatch.delattr(Learner, "step")
    assert not run_study("fig9", "smoke", workspace).data["failed"]
    assert [run["encoder"] for run in run_study("fig8", "smoke", workspace).data["failed"]] == [
        "supervised"
    ]


def test_the_command_draws_what_finished_and_then_fails(cli, monkeypatch):
    settings = replace(fig4.SCALES["smoke"], rhos=(0.01, 1e38), seeds=(0,))
    monkeypatch.setitem(fig4.SCALES, "smoke", settings)
    outcome = cli("run", "fig4", "--scale", "smoke")
    assert outcome.status == 1
    assert "2 of the runs failed" in outcome.err
    assert "not finite" in outcome.err
    assert len(Result.load(Path("out/fig4-smoke.json")).data["runs"]) == 2
    assert Path("out/fig4_whiteness-smoke.png").exists()


def test_a_killed_study_resumes_to_the_same_result(workspace, tmp_path):
    command = [sys.executable, "-m", "eigendecay", "run", "fig4", "--scale", "smoke"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        runs = tmp_path / "out/runs"
        while len(list(runs.glob("encoders/*/run.json"))) < 3 and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    assert not (tmp_path / "out/fig4-smoke.json").exists()
    resumed = run_study("fig4", "smoke", replace(workspace, runs=runs)).data
    whole = run_study("fig4", "smoke", workspace).data
    for ours, theirs in zip(*map(without_environments, (resumed, whole)), strict=True):
        assert ours == pytest.approx(theirs, rel=1e-4)


def test_the_local_executor_gives_the_same_result_from_other_processes(cli, workspace, monkeypatch):
    here = fig3.run(fig3.SCALES["smoke"], workspace)
    monkeypatch.delattr(Learner, "step")
    assert (
        cli("run", "fig3", "--scale", "smoke", "--jobs", 2, "--submit", "timeout_min=5").status == 0
    )
    away = Result.load(Path("out/fig3-smoke.json")).data
    for ours, theirs in zip(here["runs"], away["runs"], strict=True):
        nesums = [[e["encoder"]["nesum"] for e in run["epochs"]] for run in (ours, theirs)]
        assert nesums[0] == pytest.approx(nesums[1], rel=0.02)
    monkeypatch.delattr(Cluster, "run")
    assert cli("run", "fig3", "--scale", "smoke", "--jobs", 2).status == 0


def test_local_jobs_take_a_gpu_each_and_one_that_dies_leaves_the_others(tmp_path, monkeypatch):
    def die():
        os.kill(os.getpid(), signal.SIGKILL)

    def gpu():
        raise ValueError(f"on {os.environ['CUDA_VISIBLE_DEVICES']}")

    def under_bash(self, command, start=subprocess.Popen.__init__, **options):
        start(self, command, **options | ({"executable": "bash"} if options.get("shell") else {}))

    monkeypatch.setattr(subprocess.Popen, "__init__", under_bash)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5,7")
    outcomes = dict(Cluster("local", jobs=3).run({0: die, 1: gpu, 2: gpu}, tmp_path))
    with pytest.raises(OSError, match=r"died: see .*log\.err"):
        outcomes[0]()
    for key, message in (1, "on 5$"), (2, "on 7$"):
        with pytest.raises(ValueError, match=message):
            outcomes[key]()


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="needs CPU affinity")
def test_a_local_job_takes_only_the_cores_of_the_allocation(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 128)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {4, 5})
    assert "OMP_NUM_THREADS=1 " in Cluster("local", jobs=2)._python(0)


def test_a_sweep_frees_each_run_without_the_garbage_collector(workspace, monkeypatch):
    def watched(learner, *arguments, start=Learner.__init__):
        assert not [ref() for ref in watch if ref() is not None]
        start(learner, *arguments)
        learner.graph = Graphed()
        watch.extend(map(weakref.ref, (learner, learner.graph, *learner.model.parameters())))

    def pixels(batches, steps, over=Batches.over):
        watch.append(weakref.ref(batches))
        return over(batches, steps)

    def remembered(cache, workspace, start=Cache.__init__):
        start(cache, workspace)
        caches.append(weakref.ref(cache))

    watch, caches = [], []
    monkeypatch.setattr(Cache, "__init__", remembered)
    torch.optim.SGD([torch.zeros(1)]).step()  # torch's one-off imports keep their callers' frames.
    fakes = {"Stream": object, "CUDAGraph": object, "stream": nullcontext, "synchronize": tuple}
    for name, fake in fakes.items():
        monkeypatch.setattr(torch.cuda, name, fake)
    monkeypatch.setattr(Graphed, "WARM_UP", 10**6)
    monkeypatch.setattr(Learner, "__init__", watched)
    monkeypatch.setattr(Batches, "over", pixels)
    gc.disable()
    try:
        assert not run_study("fig3", "smoke", workspace).data["failed"]
        assert watch and caches
        assert not [ref() for ref in watch + caches if ref() is not None]
    finally:
        gc.enable()


def test_an_interrupted_sweep_cancels_its_jobs(tmp_path, monkeypatch):
    class Queued:
        def done(self):
            raise KeyboardInterrupt

        def cancel(self, check):
            cancelled.append(self)

    cancelled = []
    monkeypatch.setattr("submitit.AutoExecutor.submit", lambda *_: Queued())
    with pytest.raises(KeyboardInterrupt):
        next(Cluster("local", jobs=2).run(dict.fromkeys(range(3), print), tmp_path))
    assert len(set(cancelled)) == 2


def test_slurm_is_asked_for_what_the_options_say(cli, tmp_path, monkeypatch):
    for name in ("srun", "sbatch"):
        (tmp_path / name).write_text(
            f'#!/bin/sh\ncp "$1" {tmp_path}/asked\necho full >&2\nexit 1\n'
        )
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    options = "--submit", "slurm_partition=learn", "--submit", "gpus_per_node=1"
    outcome = cli("run", "fig9", "--scale", "smoke", "--cluster", "slurm", *options)
    assert "slurm refused the job: full" in outcome.err
    asked = (tmp_path / "asked").read_text()
    assert all(f"#SBATCH --{line}" in asked for line in ("partition=learn", "gpus-per-node=1"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--cluster", "cloud"], "choose from local, slurm"),
        (["--submit", "gpus"], "takes NAME=VALUE"),
        (["--submit", "colour=red"], "colour"),
        (["--submit", "timeout_min=soon"], "timeout_min"),
    ],
)
def test_bad_cluster_options_are_named(cli, options, message):
    outcome = cli("run", "fig9", "--scale", "smoke", *options)
    assert outcome.status == 1
    assert message in outcome.err


def test_an_encoder_of_any_method_has_a_label():
    net = fig4.SCALES["smoke"].net
    labels = {method: net.but(method=method).label for method in (*methods(), "mine")}
    assert len(set(labels.values())) == len(labels)
    assert {name for name, label in labels.items() if name == label} == {"supervised", "mine"}
