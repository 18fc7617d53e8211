"""Figure 5 by real regression: a steeper spectrum wins with few labels and loses with many."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eigendecay.experiments.studies._shared.gaussian_ridge import compare, spread_sizes
from eigendecay.experiments.study import Workspace
from eigendecay.theory.rates import crossing_sizes
from eigendecay.theory.spectrum import power_law

SUMMARY = "the learning curves of two power laws cross where the theory says"
COST = "seconds"
PAPER_COST = "a larger simulation, without a GPU"


@dataclass(frozen=True)
class Config:
    modes: int
    largest: int
    repeats: int
    points: int = 19
    betas: tuple[float, float] = (1.0, 2.0)
    alpha: float = 2.0
    ridge: float = 1.0
    seed: int = 0


SCALES = {
    "smoke": Config(modes=128, largest=128, repeats=40, points=8),
    "cpu": Config(modes=2048, largest=512, repeats=200),
    "paper": Config(modes=2048, largest=8192, repeats=1000, points=27),
}


def run(config: Config, workspace: Workspace) -> dict[str, Any]:
    sizes, power = (
        spread_sizes(config.largest, config.points),
        power_law(config.modes, config.alpha),
    )
    flat, steep = (power_law(config.modes, beta) for beta in config.betas)
    curves = [
        compare(eigenvalues, power, sizes, config.ridge, 0, config.repeats, config.seed)
        for eigenvalues in (flat, steep)
    ]
    lead, at = np.log(np.divide(*(curve["observed"] for curve in curves))), np.log(sizes)
    turns = np.flatnonzero(np.diff(lead > 0))
    crossings = at[turns] - lead[turns] * np.diff(at)[turns] / np.diff(lead)[turns]
    return {
        "curves": curves,
        "predicted_crossings": crossing_sizes(flat, steep, power, config.ridge).tolist(),
        "observed_crossings": np.exp(crossings).tolist(),
    }
