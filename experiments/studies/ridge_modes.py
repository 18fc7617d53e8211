"""The error in each mode, for a target that leaves every other mode empty (Eq 17)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eigendecay.experiments.study import Workspace
from eigendecay.sim.ridge import gaussian_curve
from eigendecay.theory.curves import learning_curve
from eigendecay.theory.spectrum import power_law

SUMMARY = "the error in each mode, beside Eq 17 and its correction"
COST = "seconds"
PAPER_COST = "a larger simulation, without a GPU"


@dataclass(frozen=True)
class Config:
    modes: int
    size: int
    repeats: int
    beta: float = 1.0
    alpha: float = 2.0
    ridge: float = 0.01
    seed: int = 0


SCALES = {
    "smoke": Config(modes=40, size=20, repeats=400),
    "cpu": Config(modes=100, size=50, repeats=10_000),
    "paper": Config(modes=2048, size=256, repeats=10_000),
}


def run(config: Config, workspace: Workspace) -> dict[str, Any]:
    power = power_law(config.modes, config.alpha)
    power[1::2] = 0
    task = power_law(config.modes, config.beta), power, [config.size], config.ridge
    theory = learning_curve(*task)
    observed = gaussian_curve(*task, repeats=config.repeats, seed=config.seed)
    g = np.sum(theory.learnt**2) / config.size
    return {
        "printed": (power * (1 - theory.learnt[0]) ** 2 / (1 - g)).tolist(),
        "corrected": theory.mode_error[0].tolist(),
        "observed": observed.mode_error[0].tolist(),
    }
