"""What Tables 1 to 4 have in common: encoders and schemes down the side, label sets across."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any

from eigendecay.experiments.evaluation.settings import Grid
from eigendecay.experiments.studies._shared.scales import TABLE_SETUPS
from eigendecay.experiments.study import Workspace
from eigendecay.experiments.sweeps.inputs import Labels, Net, Source
from eigendecay.experiments.sweeps.jobs import Job, sweep

if TYPE_CHECKING:
    from eigendecay.experiments.sweeps.cache import Cache


@dataclass(frozen=True)
class Column:
    labels: Labels
    tests: tuple[Source, ...]


@dataclass(frozen=True)
class Table:
    """The ``frozen`` nets are not fine-tuned.

    A scheme in ``thinned`` is too slow for every draw, and gets only that share of them.
    """

    nets: tuple[Net, ...]
    schemes: tuple[str, ...]
    columns: tuple[Column, ...]
    grid: Grid
    frozen: tuple[Net, ...] = ()
    thinned: tuple[tuple[str, float], ...] = ()

    def draws(self, net: Net, labels: Labels, scheme: str) -> int:
        if scheme == "NFT" and net in self.frozen:
            return 0
        return math.ceil(labels.draws * dict(self.thinned).get(scheme, 1))


def table_at(
    scale: str, nets: tuple[Net, ...], schemes: tuple[str, ...], columns: Iterable[Column]
) -> Table:
    setup = TABLE_SETUPS[scale]
    return Table(nets, schemes, tuple(columns), setup.grid, setup.frozen, setup.thinned)


def cell(
    cache: "Cache", scheme: str, net: Net, labels: Labels, grid: Grid, draw: int, *tests: Source
) -> dict[str, Any]:
    from eigendecay.experiments.studies._shared.schemes import Trial, score

    return score(cache, Trial(scheme, net, labels, grid, draw), tests)


def run(config: Table, workspace: Workspace) -> dict[str, Any]:
    jobs = [
        Job(
            {"encoder": net.label, "labels": column.labels.name, "scheme": scheme, "draw": draw},
            cell,
            (scheme, net, column.labels, config.grid, draw, *column.tests),
        )
        for net, column, scheme in product(config.nets, config.columns, config.schemes)
        for draw in range(config.draws(net, column.labels, scheme))
    ]
    return sweep(workspace, jobs)
