"""Slow, direct computations that share no shortcut with the functions they are set against.

scipy is imported where it is used, as most statements are checked without it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from eigendecay.arrays import FloatArray
from eigendecay.theory.deep_linear import Gradient, Weights, flat_velocity, unflatten


def follow_flow(weights: Weights, gradient: Gradient, decay: float, time: float) -> Weights:
    """The layers after a short ``time`` along Eq 6, by explicit Runge-Kutta steps."""
    from scipy.integrate import solve_ivp

    def velocity(_: float, flat: FloatArray) -> FloatArray:
        return flat_velocity(flat, weights, gradient, decay)

    start = np.concatenate(weights, axis=None)
    path = solve_ivp(velocity, (0, time), start, "DOP853", first_step=time, rtol=1e-8, atol=1e-9)
    if not path.success:
        raise ValueError(f"the flow could not be integrated: {path.message}")
    return unflatten(path.y[:, -1], weights)


class Printed(NamedTuple):
    t: float
    gamma: float
    error: float
    conditioning: float  # Eq 17's last factor, by which rounding errors grow


def printed_curve(
    eigenvalues: FloatArray, target_power: FloatArray, size: float, ridge: float
) -> Printed:
    """Eq 16-19 as printed, by bracketing the positive root of Eq 18."""
    from scipy.optimize import brentq

    def unlearnt(t: float) -> FloatArray:
        return 1 / (1 + eigenvalues * size / (ridge + t))

    def excess(log_t: float) -> float:
        return float(np.log(eigenvalues @ unlearnt(np.exp(log_t))) - log_t)

    t = float(np.exp(brentq(excess, -200, np.log(2 * eigenvalues.sum()), xtol=1e-15)))
    gamma = float(np.sum((eigenvalues * unlearnt(t)) ** 2))
    conditioning = 1 / (1 - size * gamma / (ridge + t) ** 2)
    return Printed(t, gamma, float(target_power @ unlearnt(t) ** 2 * conditioning), conditioning)


def gaussian_mode_errors(
    eigenvalues: FloatArray, target_power: FloatArray, rows: FloatArray, ridge: float, noise: float
) -> FloatArray:
    """The error of ridge regression in each trial and mode, on standard normal designs ``rows`` of
    shape (trials, size, d), averaged exactly over the label noise and the target's signs.
    """
    features = rows * np.sqrt(eigenvalues)
    resolvent = np.linalg.inv(features.mT @ features + ridge * np.eye(len(eigenvalues)))
    squares = resolvent**2
    bias = ridge**2 * squares @ (target_power / eigenvalues)
    variance = resolvent.diagonal(axis1=1, axis2=2) - ridge * squares.sum(axis=2)
    return np.asarray(eigenvalues * (bias + noise * variance))


def far_curve(
    alpha: float, beta: float, ridge: float, noise: float, wobble: float, log_size: float
) -> tuple[float, float]:
    """The logarithms of a size near ``exp(log_size)`` and of its error, for an endless spectrum.

    The power laws are multiplied by bounded ripples of height ``wobble``. Sums become quadratures
    in ``log i`` and everything is kept in logarithms, so no size is too large.
    """
    u = np.arange(0, log_size + 100)
    total = np.logaddexp.reduce
    log_x = log_size - np.log(ridge) if ridge else beta * log_size  # x = S / (ridge + t)
    odds = log_x - beta * u + wobble * np.sin(u)
    log_unlearnt = -np.logaddexp(0, odds)
    log_learnt = odds + log_unlearnt
    with np.errstate(divide="ignore"):
        log_ridge, log_noise = np.log([ridge, noise])
    log_S = np.logaddexp(log_ridge + log_x, total(u + log_learnt))  # Eq 18, times x
    log_g = total(u + 2 * log_learnt) - log_S
    log_bias = total((1 - alpha) * u + wobble * np.cos(u) + 2 * log_unlearnt)
    return log_S, np.logaddexp(log_bias, log_noise + log_g) - np.log1p(-np.exp(log_g))


def funk_hecke(
    gram: Callable[[FloatArray, FloatArray], FloatArray], dimension: int, max_degree: int
) -> tuple[FloatArray, FloatArray]:
    """Each degree's eigenvalue and multiplicity on the sphere, by the tanh-sinh rule in the cosine.

    With ``P_k(1) = 1``, they are the mean of the kernel times ``P_k`` and 1 over that of ``P_k^2``.
    """
    from scipy.special import eval_jacobi

    steps = np.arange(-256, 257) / 64
    stretched = np.pi / 2 * np.sinh(steps)
    cosines, sines = np.tanh(stretched), 1 / np.cosh(stretched)
    weights = sines ** (dimension - 1) * np.cosh(steps)
    weights /= weights.sum()
    degrees, shape = np.arange(max_degree + 1)[:, None], (dimension - 3) / 2
    zonal = eval_jacobi(degrees, shape, shape, cosines) / eval_jacobi(degrees, shape, shape, 1.0)
    values = gram(np.eye(1, 2), np.column_stack([cosines, sines]))[0]
    return zonal @ (weights * values), 1 / (zonal**2 @ weights)
