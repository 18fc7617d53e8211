"""Figure 10: how the best exponent moves with the probe's weight decay."""

from dataclasses import dataclass, replace
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from eigendecay.experiments.evaluation.settings import Grid
from eigendecay.experiments.studies._shared.scales import TABLE_SETUPS
from eigendecay.experiments.study import Workspace
from eigendecay.experiments.sweeps.inputs import Labels, Net, Source
from eigendecay.experiments.sweeps.jobs import Job, sweep

if TYPE_CHECKING:
    from eigendecay.experiments.sweeps.cache import Cache

SUMMARY = "PMP's exponent against weight decay, with few labels"
COST = "2 core-minutes after fig3 and table3"
PAPER_COST = "ImageNet through 3 ResNet-50s"


@dataclass(frozen=True)
class Settings:
    nets: tuple[Net, ...]
    labels: Labels
    test: Source
    grid: Grid


SCALES = {s: Settings(b.nets, b.labels[1], b.test, b.grid) for s, b in TABLE_SETUPS.items()}
_WIDER = replace(SCALES["cpu"].grid, decays=(1e-4, 1e-2, 0.1, 0.3, 1.0, 3.0))
SCALES["cpu"] = replace(SCALES["cpu"], grid=_WIDER)


def decays(cache: "Cache", net: Net, labels: Labels, test: Source, grid: Grid) -> dict[str, Any]:
    """Accuracies [draw][decay][exponent], where the plain probe comes before the exponents."""
    from eigendecay.experiments.studies._shared.probing import Probing

    probing = Probing(cache, net, labels.pool, test, labels.images)
    settings = [(beta, decay) for decay, beta in product(grid.decays, (None, *grid.betas))]
    found = [probing.fixed(settings, grid.probe, labels.per_class, d) for d in range(labels.draws)]
    return {"accuracy": np.reshape(found, (labels.draws, len(grid.decays), -1)).tolist()}


def run(config: Settings, workspace: Workspace) -> dict[str, Any]:
    task = config.labels, config.test, config.grid
    return sweep(workspace, [Job({"encoder": n.label}, decays, (n, *task)) for n in config.nets])
