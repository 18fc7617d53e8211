"""Figure 2: from collapsed to whitened in two dimensions, by changing only the exponent."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eigendecay.experiments.study import Workspace
from eigendecay.theory.spectrum import nesum, power_law

SUMMARY = "covariances with the same eigenvectors, from collapsed to whitened"
COST = PAPER_COST = "a second"


@dataclass(frozen=True)
class Settings:
    points: int
    betas: tuple[float, ...] = (12.0, 4.0, 2.0, 1.0, 0.0)
    degrees: float = 30.0
    seed: int = 0


SCALES = {"smoke": Settings(50), "cpu": Settings(300), "paper": Settings(300)}


def run(config: Settings, workspace: Workspace) -> dict[str, Any]:
    cosine, sine = np.cos(np.radians(config.degrees)), np.sin(np.radians(config.degrees))
    white = np.random.default_rng(config.seed).normal(size=(config.points, 2))
    clouds = []
    for beta in config.betas:
        eigenvalues = power_law(2, beta)
        points = white * np.sqrt(eigenvalues) @ np.array([[cosine, sine], [-sine, cosine]])
        clouds.append(
            {
                "eigenvalues": eigenvalues.tolist(),
                "nesum": nesum(eigenvalues),
                "points": points.round(2).tolist(),
            }
        )
    return {"clouds": clouds}
