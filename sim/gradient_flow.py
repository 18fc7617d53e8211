"""Gradient flow with weight decay on deep linear nets, integrated numerically."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import solve_ivp

from eigendecay.arrays import FloatArray, finite, matrix, nonnegative
from eigendecay.theory.deep_linear import (
    Gradient,
    Weights,
    flow_velocity,
    imbalances,
    layer_covariances,
)
from eigendecay.theory.spectrum import power_law


def gradient_flow(
    weights: Sequence[ArrayLike], gradient: Gradient, decay: float, times: ArrayLike
) -> list[list[FloatArray]]:
    """The layers at each of ``times``, along Eq 6 from ``weights`` at time 0.

    ``gradient`` maps the end-to-end matrix to the loss's gradient. The flow is stiff when ``decay``
    is small, and the implicit solver that this calls for suits up to about a thousand weights.

    >>> gradient_flow([[[1.0]]], lambda A: 0 * A, decay=np.log(2), times=[1])[0][0].round(6)
    array([[0.5]])
    """
    start = _layers(weights)
    nonnegative("decay", decay)
    stops = nonnegative("times", times)
    if stops.ndim != 1 or not stops.any() or (np.diff(stops) <= 0).any():
        raise ValueError("times must be a list that increases to a time after 0")
    cuts = np.cumsum([W.size for W in start])[:-1]

    def unpack(flat: FloatArray) -> list[FloatArray]:
        return [part.reshape(W.shape) for part, W in zip(np.split(flat, cuts), start, strict=True)]

    def velocity(time: float, flat: FloatArray) -> FloatArray:
        moves = np.concatenate(flow_velocity(unpack(flat), gradient, decay), axis=None)
        if not np.isfinite(moves).all():
            raise ValueError(f"the loss's gradient is not finite at time {time:g}")
        return moves

    flat = np.concatenate(start, axis=None)
    tolerances = {"rtol": 1e-9, "atol": 1e-13 * (np.abs(flat).max() or 1)}
    path = solve_ivp(velocity, (0, stops[-1]), flat, "LSODA", stops, **tolerances)
    if not path.success:
        raise ValueError(f"the flow could not be integrated: {path.message}")
    return [unpack(state) for state in path.y.T]


def whitening_gradient(covariance: FloatArray) -> Gradient:
    """The gradient of ``|A covariance A' - I|^2``, a loss that fixes the scale of the output."""
    return lambda A: 4 * (A @ covariance @ A.T - np.eye(len(A))) @ A @ covariance


def barlow_gradient(covariance: FloatArray, rho: float = 1.0) -> Gradient:
    """The gradient of Eq 2 on identical views, a loss that is blind to the scale of the output."""

    def gradient(A: FloatArray) -> FloatArray:
        deviations = np.sqrt(np.sum(A @ covariance * A, axis=1, keepdims=True))
        unit = A / deviations
        off = unit @ covariance @ unit.T - np.eye(len(A))
        pull = (off - np.diag(np.sum(off**2, axis=1))) @ unit @ covariance
        return np.asarray(4 * rho * pull / deviations)

    return gradient


def power_law_input(width: int, beta: float) -> FloatArray:
    """A covariance with exponent ``beta`` and determinant 1, which gains near 1 can whiten."""
    eigenvalues = power_law(width, beta)
    return np.diag(eigenvalues / np.exp(np.log(eigenvalues).mean()))


def random_layers(scales: ArrayLike, width: int, spread: float, seed: int) -> list[FloatArray]:
    """Square layers with random singular vectors, and singular values of ``scales[l]`` times a
    log-uniform factor between ``1 / spread`` and ``spread``. Equal scales at spread 1 are balanced.
    """
    rng = np.random.default_rng(seed)

    def layer() -> FloatArray:
        left, _, right = np.linalg.svd(rng.standard_normal((width, width)))
        return np.asarray(left * spread ** rng.uniform(-1, 1, width) @ right)

    return [scale * layer() for scale in nonnegative("scales", scales)]


def relative_imbalance(weights: Weights) -> FloatArray:
    """``|W_l' W_l - W_(l-1) W_(l-1)'| / (|W_l|^2 + |W_(l-1)|^2)`` for ``l >= 2``: from 0 to 1."""
    sizes = np.array([np.sum(W**2) for W in weights])
    gaps: FloatArray = np.array([np.linalg.norm(gap) for gap in imbalances(weights)])
    return gaps / (sizes[1:] + sizes[:-1])


def misalignment(weights: Weights, covariance: FloatArray) -> FloatArray:
    """How far each layer is from Def 3.2 with the one below it, or with the input for the first.

    It is the relative size of the commutator of ``W_l' W_l`` and ``W_(l-1) W_(l-1)'``, which is 0
    just when the two are aligned, with ties or without.
    """
    below = [covariance, *(W @ W.T for W in weights[:-1])]
    above = [W.T @ W for W in weights]
    norm = np.linalg.norm
    pairs = zip(above, below, strict=True)
    return np.array([norm(P @ Q - Q @ P) / (norm(P) * norm(Q)) for P, Q in pairs])


def observed_spectra(weights: Weights, covariance: FloatArray) -> list[FloatArray]:
    """The eigenvalues of the features at layers ``0, ..., L``, each in decreasing order."""
    ascending = map(np.linalg.eigvalsh, layer_covariances(weights, covariance))
    return [np.maximum(values[::-1], 0, dtype=np.float64) for values in ascending]


def _layers(weights: Sequence[ArrayLike]) -> list[FloatArray]:
    named = {f"weights[{index}]": W for index, W in enumerate(weights)}
    layers = [finite(name, matrix(name, W)).astype(np.float64) for name, W in named.items()]
    if not layers:
        raise ValueError("weights must hold at least one layer")
    for index, (lower, upper) in enumerate(pairwise(layers)):
        if len(lower) != len(upper.T):
            raise ValueError(
                f"weights[{index}] has {len(lower)} outputs, but weights[{index + 1}] takes "
                f"{len(upper.T)} inputs: each layer has shape (outputs, inputs)"
            )
    return layers
