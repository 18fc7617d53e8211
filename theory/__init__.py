"""The papers' mathematics as pure functions."""

from eigendecay.theory.curves import LearningCurve, learning_curve
from eigendecay.theory.pmp import pmp_gains, pmp_matrix, pmp_spectrum
from eigendecay.theory.spectrum import (
    PowerLaw,
    fit_power_law,
    nesum,
    power_law,
    power_law_constants,
    rankme,
)

__all__ = [
    "LearningCurve",
    "PowerLaw",
    "fit_power_law",
    "learning_curve",
    "nesum",
    "pmp_gains",
    "pmp_matrix",
    "pmp_spectrum",
    "power_law",
    "power_law_constants",
    "rankme",
]
