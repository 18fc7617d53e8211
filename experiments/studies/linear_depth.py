"""The exponent of a linear encoder against the depth of its projector (Cor 3.4)."""

from dataclasses import dataclass
from typing import Any

from eigendecay.experiments.study import Workspace
from eigendecay.sim.gradient_flow import (
    barlow_gradient,
    gradient_flow,
    observed_spectra,
    power_law_input,
    random_layers,
    whitening_gradient,
)
from eigendecay.theory.deep_linear import Gradient, encoder_exponent
from eigendecay.theory.spectrum import fit_power_law

SUMMARY = "a deeper linear projector leaves the encoder a steeper spectrum"
COST = "a minute"
PAPER_COST = "a larger simulation, without a GPU"


@dataclass(frozen=True)
class Config:
    width: int
    projector_depths: tuple[int, ...]
    seeds: int
    encoder_depth: int = 2
    horizon: float = 5.0  # in units of 1 / decay
    beta: float = 2.0
    decay: float = 0.01
    spread: float = 1.5


SCALES = {
    "smoke": Config(width=3, projector_depths=(1, 2), seeds=1, encoder_depth=1),
    "cpu": Config(width=6, projector_depths=(1, 2, 3, 4, 5), seeds=3),
    "paper": Config(width=10, projector_depths=(1, 2, 3, 4, 5, 6), seeds=10),
}


def run(config: Config, workspace: Workspace) -> dict[str, Any]:
    covariance = power_law_input(config.width, config.beta)
    depths = config.projector_depths

    def exponent(gradient: Gradient, depth: int, seed: int) -> float:
        scales = [1.0] * (config.encoder_depth + depth)
        start = random_layers(scales, config.width, config.spread, seed)
        (end,) = gradient_flow(start, gradient, config.decay, [config.horizon / config.decay])
        return fit_power_law(observed_spectra(end, covariance)[config.encoder_depth]).beta

    losses = {"whitening": whitening_gradient(covariance), "barlow": barlow_gradient(covariance)}
    return {
        "predicted": [encoder_exponent(config.beta, config.encoder_depth, p) for p in depths],
        "losses": {
            name: [[exponent(loss, p, seed) for seed in range(config.seeds)] for p in depths]
            for name, loss in losses.items()
        },
    }
