"""The ``regions`` study's seven objectives on MNIST, for the supplement's 100 epochs."""

from dataclasses import replace
from typing import Any

from eigendecay.experiments.studies.regions import WarpedSettings, compared, usual_jobs
from eigendecay.experiments.study import Workspace
from eigendecay.experiments.sweeps.jobs import sweep

SUMMARY = "linear regions after 100 epochs of MNIST, at similar accuracy"
COST = "19 core-minutes"
PAPER_COST = "7 runs of 100 epochs"

WHOLE = WarpedSettings(
    epochs=100, seeds=1, seeds_without_batch_norm=0, planes=8, datasets=("mnist",)
)
TINY = replace(WHOLE, planes=2, widths=(8, 8), queue=16, images=64, probe_images=40, pixels=32)
SCALES = {
    "smoke": replace(TINY, epochs=4, every=2),
    "cpu": replace(WHOLE, images=15_000, every=4),
    "paper": WHOLE,
}


def run(config: WarpedSettings, workspace: Workspace) -> dict[str, Any]:
    found = sweep(workspace, list(usual_jobs(config)))
    return found | compared(found["runs"])
