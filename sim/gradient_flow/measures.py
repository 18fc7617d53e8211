"""How near a linear net is to the balance and alignment that Prop 3.3 needs, and its spectra."""

from collections.abc import Sequence

import numpy as np
from numpy.linalg import norm
from numpy.typing import ArrayLike

from eigendecay.arrays import FloatArray
from eigendecay.theory.checks import square
from eigendecay.theory.deep_linear import checked_layers, imbalances, layer_covariances


def relative_imbalance(weights: Sequence[ArrayLike]) -> FloatArray:
    """``|W_l' W_l - W_(l-1) W_(l-1)'| / (|W_l|^2 + |W_(l-1)|^2)`` for ``l >= 2``: from 0 to 1.

    >>> relative_imbalance([[[1]], [[3]]]).round(12)
    array([0.8])
    """
    layers = _rescaled(*checked_layers(weights))
    sizes = np.array([np.sum(W**2) for W in layers])
    totals = sizes[1:] + sizes[:-1]
    return np.divide([norm(gap) for gap in imbalances(layers)], np.where(totals > 0, totals, 1.0))


def misalignment(weights: Sequence[ArrayLike], covariance: ArrayLike) -> FloatArray:
    """How far each layer is from Def 3.2 with the one below it, or with the input for the first.

    It is the relative size of the commutator of ``W_l' W_l`` and ``W_(l-1) W_(l-1)'``, which is 0
    just when the two are aligned, with ties or without. ``covariance`` is the input's.
    """
    layers = [_rescaled(W)[0] for W in checked_layers(weights)]
    inputs = square("covariance", covariance, layers[0].shape[1])
    below = [*_rescaled(inputs), *(W @ W.T for W in layers[:-1])]
    pairs = zip((W.T @ W for W in layers), below, strict=True)
    return np.array([norm(P @ Q - Q @ P) / (norm(P) * norm(Q) or 1.0) for P, Q in pairs])


def observed_spectra(weights: Sequence[ArrayLike], covariance: ArrayLike) -> list[FloatArray]:
    """The eigenvalues of the features at layers ``0, ..., L``, each in decreasing order.

    ``covariance`` is the input's. `eigendecay.theory.layer_spectra` predicts them.
    """
    ascending = map(np.linalg.eigvalsh, layer_covariances(weights, covariance))
    return [np.maximum(values[::-1], 0, dtype=np.float64) for values in ascending]


def _rescaled(*matrices: FloatArray) -> list[FloatArray]:
    """In units of their largest entry, so that high powers stay within the range of float64."""
    unit = max(np.abs(entries).max() for entries in matrices) or 1.0
    return [entries / unit for entries in matrices]
