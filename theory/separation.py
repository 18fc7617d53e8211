"""Accuracy as a separation: how far the true class's score stands above the others'."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from eigendecay.arrays import FloatArray

_SEPARATIONS = np.linspace(-4.0, 10.0, 281)
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(100)


def accuracy_at(separation: ArrayLike, classes: float) -> FloatArray:
    """The chance that a score from ``N(separation, 1)`` beats ``classes - 1`` from ``N(0, 1)``.

    >>> accuracy_at([0.0, 2.0], classes=4).round(3)
    array([0.25 , 0.823])
    """
    beaten = ndtr(np.add.outer(separation, _NODES)) ** (classes - 1)
    return np.asarray(beaten @ _WEIGHTS / _WEIGHTS.sum())


def separation_at(accuracy: ArrayLike, classes: float) -> FloatArray:
    """The inverse of ``accuracy_at``."""
    table = accuracy_at(_SEPARATIONS, classes)
    return np.interp(np.asarray(accuracy, np.float64), table, _SEPARATIONS)
