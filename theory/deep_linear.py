"""Deep linear nets under gradient flow with weight decay (Eq 6-15, Prop 3.3, Cor 3.4).

``weights`` lists ``W_1, ..., W_L``, each of shape (outputs, inputs), and layer 0 is the input.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import FloatArray, nonnegative
from eigendecay.theory.checks import modes, whole

Weights = Sequence[FloatArray]
Gradient = Callable[[FloatArray], FloatArray]


def layer_maps(weights: Weights) -> list[FloatArray]:
    """The matrix ``W_l ... W_1`` that takes an input to layer ``l``, for ``l = 0, ..., L``."""
    return list(accumulate(weights, lambda below, W: W @ below, initial=np.eye(len(weights[0].T))))


def layer_covariances(weights: Weights, covariance: FloatArray) -> list[FloatArray]:
    """Eq 12: the covariance of the features at each layer, given that of the input."""
    return [A @ covariance @ A.T for A in layer_maps(weights)]


def flow_velocity(weights: Weights, gradient: Gradient, decay: float) -> list[FloatArray]:
    """Eq 6: ``dW_l/dt`` for each layer, with ``decay`` the paper's eta.

    ``gradient`` maps the end-to-end matrix to the loss's gradient there, Eq 7's chi transposed.
    """
    *inputs, end_to_end = layer_maps(weights)
    above = gradient(end_to_end)
    velocities = []
    for W, below in zip(reversed(weights), reversed(inputs), strict=True):
        velocities.append(-above @ below.T - decay * W)
        above = W.T @ above
    return velocities[::-1]


def imbalances(weights: Weights, decay: float = 0.0, time: float = 0.0) -> list[FloatArray]:
    """Eq 10: ``W_l' W_l - W_(l-1) W_(l-1)'`` for ``l >= 2``, after ``time`` of flow on any loss."""
    remaining = np.exp(-2 * nonnegative("decay", decay) * nonnegative("time", time))
    return [remaining * (upper.T @ upper - lower @ lower.T) for lower, upper in pairwise(weights)]


def layer_spectra(first: ArrayLike, last: ArrayLike, depth: int) -> FloatArray:
    """Prop 3.3: the eigenvalues at layers ``0, ..., depth`` of a balanced and aligned net.

    Row ``l`` is ``first^(1 - l/depth) * last^(l/depth)``. Entry ``j`` of ``first`` and ``last``
    must belong to the same mode, which need not have the same rank at both ends.

    >>> layer_spectra([16.0, 4.0], [1.0, 1.0], depth=2)
    array([[16.,  4.],
           [ 4.,  2.],
           [ 1.,  1.]])
    """
    start, end = modes(first=first, last=last)
    whole("depth", depth, 1)
    if end[start == 0].any():
        raise ValueError("a mode is 0 in first but not in last: no linear net revives a mode")
    share = np.arange(depth + 1)[:, None] / depth
    spectra: FloatArray = start ** (1 - share) * end**share
    return spectra


def encoder_exponent(beta: float, encoder_depth: int, projector_depth: int) -> float:
    """Cor 3.4: the encoder's exponent in a balanced net that whitens an input of exponent ``beta``.

    If ``beta`` was measured at a hidden layer, count only the encoder's layers above that one.

    >>> encoder_exponent(2.0, encoder_depth=2, projector_depth=3)
    1.2
    """
    whole("encoder_depth", encoder_depth, 1)
    whole("projector_depth", projector_depth, 0)
    return float(nonnegative("beta", beta)) * projector_depth / (projector_depth + encoder_depth)
