"""Gradient flow on a deep linear net, under a loss that fixes the output's scale and one that does
not (Eq 10, Prop 3.3).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eigendecay.arrays import FloatArray
from eigendecay.experiments.study import Workspace
from eigendecay.sim.gradient_flow import (
    barlow_gradient,
    gradient_flow,
    misalignment,
    observed_spectra,
    power_law_input,
    random_layers,
    relative_imbalance,
    whitening_gradient,
)
from eigendecay.theory.deep_linear import imbalances, layer_spectra

SUMMARY = "layers balance and align under weight decay, but not under Barlow Twins"
COST = "seconds"
PAPER_COST = "a larger simulation, without a GPU"


@dataclass(frozen=True)
class Config:
    width: int
    scales: tuple[float, ...]  # of each layer at the start
    horizon: float = 5.0  # in units of 1 / decay
    beta: float = 2.0
    decay: float = 0.01
    spread: float = 1.5
    stops: int = 21
    seed: int = 0


SCALES = {
    "smoke": Config(width=3, scales=(2.0, 0.5), stops=5),
    "cpu": Config(width=8, scales=(2.0, 1.4, 0.7, 0.5)),
    "paper": Config(width=12, scales=(2.0, 1.4, 1.0, 0.7, 0.5), stops=41),
}


def run(config: Config, workspace: Workspace) -> dict[str, Any]:
    covariance = power_law_input(config.width, config.beta)
    start = random_layers(config.scales, config.width, config.spread, config.seed)
    times = np.linspace(0, config.horizon / config.decay, config.stops)
    losses = {"whitening": whitening_gradient(covariance), "barlow": barlow_gradient(covariance)}

    def norms(gaps: list[FloatArray]) -> list[float]:
        return [float(np.linalg.norm(gap)) for gap in gaps]

    found = {}
    for name, gradient in losses.items():
        path = gradient_flow(start, gradient, config.decay, times)
        spectra = observed_spectra(path[-1], covariance)
        found[name] = {
            "imbalance": [norms(imbalances(weights)) for weights in path],
            "relative_imbalance": [relative_imbalance(weights).tolist() for weights in path],
            "misalignment": [misalignment(weights, covariance).tolist() for weights in path],
            "spectra": np.array(spectra).tolist(),
            "predicted_spectra": layer_spectra(spectra[0], spectra[-1], len(start)).tolist(),
        }
    predicted = [norms(imbalances(start, config.decay, time)) for time in times]
    return {"times": times.tolist(), "predicted_imbalance": predicted, "losses": found}
