"""Theorem A.2's dip, and a pair of kernels with the same factor M that has none."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eigendecay.arrays import FloatArray
from eigendecay.experiments.studies._shared.gaussian_ridge import compare, spread_sizes
from eigendecay.experiments.study import Workspace
from eigendecay.theory.large_sample import error_ratio

SUMMARY = "the ratio of two kernels' errors dips below its limit if K1 < K2"
COST = "seconds"
PAPER_COST = "a larger simulation, without a GPU"


@dataclass(frozen=True)
class Config:
    largest: int
    repeats: int
    factor: float = 20.0  # the theorem's M
    # How many eigenvalues of the first kernel are 2, and how many are 2 / M, in each case.
    cases: tuple[tuple[int, int], ...] = ((4, 4), (20, 1))
    white_modes: int = 8
    ridge: float = 1.0
    points: int = 17
    seed: int = 0


SCALES = {
    "smoke": Config(largest=256, repeats=20, points=5),
    "cpu": Config(largest=4096, repeats=2000),
    "paper": Config(largest=65536, repeats=20_000, points=33),
}


def run(config: Config, workspace: Workspace) -> dict[str, Any]:
    sizes, white = spread_sizes(config.largest, config.points), np.ones(config.white_modes)

    def curves(eigenvalues: FloatArray, seed: int) -> dict[str, Any]:
        return compare(eigenvalues, eigenvalues**2, sizes, config.ridge, 0, config.repeats, seed)

    cases = []
    for counts in config.cases:
        first = np.repeat([2, 2 / config.factor], counts)
        ratio = error_ratio(first, first**2, white, white**2, config.ridge)
        cases.append(ratio._asdict() | curves(first, config.seed + 1))
    return {"white": curves(white, config.seed), "cases": cases}
