"""Deep linear nets under gradient flow with weight decay (Eq 6-15, Prop 3.3, Cor 3.4).

``weights`` lists ``W_1, ..., W_L``, each of shape (outputs, inputs), and layer 0 is the input.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import FloatArray, check_working_array
from eigendecay.theory.checks import modes, number, reals, square, whole

Weights = Sequence[FloatArray]
Gradient = Callable[[FloatArray], FloatArray]


def layer_maps(weights: Sequence[ArrayLike]) -> list[FloatArray]:
    """The matrix ``W_l ... W_1`` that takes an input to layer ``l``, for ``l = 0, ..., L``.

    ``weights`` lists ``W_1, ..., W_L``, each of shape (outputs, inputs).

    >>> layer_maps([[[1, 2]], [[3]]])[-1]
    array([[3., 6.]])
    """
    return _maps(checked_layers(weights))


def layer_covariances(weights: Sequence[ArrayLike], covariance: ArrayLike) -> list[FloatArray]:
    """Eq 12: the covariance of the features at layers ``0, ..., L``, given that of the input.

    >>> layer_covariances([[[1, 2]]], np.eye(2))[-1]
    array([[5.]])
    """
    maps = layer_maps(weights)
    inputs = square("covariance", covariance, len(maps[0]))
    return [A @ inputs @ A.T for A in maps]


def flow_velocity(
    weights: Sequence[ArrayLike], gradient: Gradient, decay: float
) -> list[FloatArray]:
    """Eq 6: ``dW_l/dt`` for each layer, with ``decay`` the paper's eta.

    ``gradient`` maps the end-to-end matrix to the loss's gradient there, Eq 7's chi transposed.

    >>> flow_velocity([[[2]], [[3]]], gradient=lambda A: A, decay=0.5)
    [array([[-19.]]), array([[-13.5]])]
    """
    return _velocity(checked_layers(weights), gradient, number("decay", decay))


def imbalances(
    weights: Sequence[ArrayLike], decay: float = 0.0, time: float = 0.0
) -> list[FloatArray]:
    """Eq 10: ``W_l' W_l - W_(l-1) W_(l-1)'`` for ``l >= 2``, after ``time`` of flow on any loss.

    It is the imbalance of ``weights`` times ``exp(-2 decay time)``.

    >>> imbalances([[[1]], [[3]]])
    [array([[8.]])]
    """
    remaining = np.exp(-2 * number("decay", decay) * number("time", time))
    pairs = pairwise(checked_layers(weights))
    return [remaining * (upper.T @ upper - lower @ lower.T) for lower, upper in pairs]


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
    depth = whole("depth", depth, 1)
    check_working_array("the spectra", layers=depth + 1, modes=len(start))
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
    encoder = whole("encoder_depth", encoder_depth, 1)
    projector = whole("projector_depth", projector_depth, 0)
    return number("beta", beta) * projector / (projector + encoder)


def checked_layers(weights: Sequence[ArrayLike]) -> list[FloatArray]:
    """``weights`` in float64, once each layer is known to take what the one before gives."""
    layers = [reals(f"weights[{index}]", W) for index, W in enumerate(weights)]
    if not layers:
        raise ValueError("weights must hold at least one layer")
    for index, (lower, upper) in enumerate(pairwise(layers)):
        if len(lower) != upper.shape[1]:
            raise ValueError(
                f"weights[{index}] has {len(lower)} outputs, but weights[{index + 1}] takes "
                f"{upper.shape[1]} inputs: each layer has shape (outputs, inputs)"
            )
    return layers


def flat_velocity(flat: FloatArray, like: Weights, gradient: Gradient, decay: float) -> FloatArray:
    """`flow_velocity` for an integrator: on one vector of all the weights, which is not checked."""
    return np.concatenate(_velocity(unflatten(flat, like), gradient, decay), axis=None)


def unflatten(flat: FloatArray, like: Weights) -> list[FloatArray]:
    """One vector of all the weights, cut into layers with the shapes of ``like``."""
    ends = accumulate(W.size for W in like)
    return [flat[end - W.size : end].reshape(W.shape) for W, end in zip(like, ends, strict=True)]


def _maps(layers: Weights) -> list[FloatArray]:
    return list(accumulate(layers, lambda below, W: W @ below, initial=np.eye(layers[0].shape[1])))


def _velocity(layers: Weights, gradient: Gradient, decay: float) -> list[FloatArray]:
    *inputs, end_to_end = _maps(layers)
    above = np.asarray(gradient(end_to_end))
    if above.shape != end_to_end.shape:
        raise ValueError(f"gradient must return shape {end_to_end.shape}, got {above.shape}")
    velocities = []
    for W, below in zip(reversed(layers), reversed(inputs), strict=True):
        velocities.append(-above @ below.T - decay * W)
        above = W.T @ above
    return velocities[::-1]
