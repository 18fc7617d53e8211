"""Gradient flow with weight decay on deep linear nets, and what to measure along it."""

from eigendecay.sim.gradient_flow.integration import gradient_flow
from eigendecay.sim.gradient_flow.measures import misalignment, observed_spectra, relative_imbalance
from eigendecay.sim.gradient_flow.problems import (
    barlow_gradient,
    power_law_input,
    random_layers,
    whitening_gradient,
)

__all__ = [
    "barlow_gradient",
    "gradient_flow",
    "misalignment",
    "observed_spectra",
    "power_law_input",
    "random_layers",
    "relative_imbalance",
    "whitening_gradient",
]
