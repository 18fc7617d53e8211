"""Learning curves of ridge regression (Bordelon et al., 2020; He & Ozay, Equations 16 to 20).

With ``kappa = ridge + t`` and ``w = S / kappa``, mode ``i`` is learnt to the extent
``L_i = w lambda_i / (1 + w lambda_i)``, and Equation 18 becomes ``S = ridge w + sum(L_i)``.
That gives ``S`` explicitly, so one table of it starts every size close to its root.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import FloatArray, nonnegative
from eigendecay.theory.spectrum import descending

CACHE_ELEMENTS = 2**15
TABLE_STEP = 0.2
# Below this share of the top eigenvalue, an eigenvalue or ridge is 0: squares would underflow.
NEGLIGIBLE = 1e-130


@dataclass(frozen=True)
class LearningCurve:
    """Expected squared error against the clean target, summed over outputs, at each size.

    ``t`` and ``gamma`` are those of Equations 18 and 19.
    """

    sizes: FloatArray
    error: FloatArray
    t: FloatArray
    gamma: FloatArray
    _eigenvalues: FloatArray = field(repr=False)
    _power: FloatArray = field(repr=False)
    _noise: float = field(repr=False)
    _w: FloatArray = field(repr=False)

    @cached_property
    def learnt(self) -> FloatArray:
        """``L_i``, the share of each mode that the mean predictor recovers: (sizes, modes)."""
        return self._shares()[0]

    @cached_property
    def mode_error(self) -> FloatArray:
        """``mu_i^2 (1 - L_i)^2 + L_i^2 (error + noise) / S``, of shape (sizes, modes).

        Equation 17 has the same sum, but charges the variance to the modes that cause it. It
        lands in the modes that are being fitted.
        """
        learnt, left = self._shares()
        variance = (self.error + self._noise) / np.where(self.sizes > 0, self.sizes, 1.0)
        fitted = np.where(learnt > 0, variance[:, None], 0.0)
        return self._power * left**2 + learnt**2 * fitted

    def _shares(self) -> tuple[FloatArray, FloatArray]:
        with np.errstate(invalid="ignore", divide="ignore"):
            x = np.where(self._eigenvalues > 0, self._w[:, None] * self._eigenvalues, 0.0)
            return 1 / (1 + 1 / x), 1 / (1 + x)


def checked_task(
    eigenvalues: ArrayLike, target_power: ArrayLike, noise: ArrayLike
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Eigenvalues (modes,), target power (modes, outputs) and noise (outputs,), all checked."""
    d = len(descending(eigenvalues))
    power, variance = nonnegative("target_power", target_power), nonnegative("noise", noise)
    if power.ndim not in (1, 2) or len(power) != d:
        raise ValueError(
            f"target_power must have shape ({d},) or ({d}, outputs), got {power.shape}"
        )
    power = power.reshape(d, -1)
    if variance.shape not in ((), power.shape[1:]):
        raise ValueError(f"noise must be one number, or one for each of {power.shape[1]} outputs")
    return np.array(eigenvalues, np.float64), power, np.broadcast_to(variance, power.shape[1])


def learning_curve(
    eigenvalues: ArrayLike,
    target_power: ArrayLike,
    sizes: ArrayLike,
    ridge: float = 1.0,
    noise: ArrayLike = 0.0,
) -> LearningCurve:
    """The predicted error of ridge regression on each number of labelled rows in ``sizes``.

    ``error = (sum(mu_i^2 (1 - L_i)^2) + noise g) / (1 - g)``, where ``g = sum(L_i^2) / S``.

    ``target_power`` is ``mu_i^2``, of shape (modes,) or (modes, outputs). ``ridge`` is the paper's
    ``sigma^2`` and may be 0. ``noise`` is the label-noise variance of each output; add it to
    ``error`` to compare with noisy test labels. With no ridge and ``S`` equal to the rank, noise
    makes the error infinite.

    >>> learning_curve([1.0, 1.0], [1.0, 0.0], sizes=[1], ridge=0).mode_error
    array([[0.375, 0.125]])
    """
    spectrum, powers, noises = checked_task(eigenvalues, target_power, noise)
    power, variance = powers.sum(axis=1), float(noises.sum())
    ridge = float(nonnegative("ridge", ridge))
    S = np.atleast_1d(nonnegative("sizes", sizes))
    if S.ndim != 1:
        raise ValueError(f"sizes must be a flat list, got shape {S.shape}")

    live = spectrum > NEGLIGIBLE * spectrum.max()
    spectrum[~live] = 0.0
    rank = np.count_nonzero(live)
    unreachable = power[~live].sum()
    # Start from the limit with every live mode learnt, which holds at no ridge and S >= rank.
    w = np.where(S > 0, np.inf, 0.0)
    t, gamma, bias = np.zeros((3, len(S)))
    g = rank / np.where(S > 0, S, 1.0)
    one_minus_g = np.where(S > 0, S - rank, 1.0) / np.where(S > 0, S, 1.0)
    unit = spectrum.max()
    if ridge < NEGLIGIBLE * unit:
        ridge = 0.0
    if (rest := (rank > S) | (ridge > 0 and rank > 0)).any():
        sums = _solve(spectrum[live] / unit, power[live], S[rest], ridge / unit)
        units = np.array([1 / unit, unit, unit**2, 1, 1, 1])[:, None]
        w[rest], t[rest], gamma[rest], bias[rest], g[rest], one_minus_g[rest] = sums * units

    excess = bias + unreachable + variance * g
    with np.errstate(divide="ignore"):
        error = excess / np.where(excess > 0, one_minus_g, 1.0)
    return LearningCurve(S, error, t, gamma, spectrum, power, variance, w)


def _solve(spectrum: FloatArray, power: FloatArray, S: FloatArray, ridge: float) -> FloatArray:
    """Rows ``w, t, gamma, bias, g, 1 - g``, by Newton's method on ``ridge w + sum(L) = S``.

    The left side is concave and increasing in ``w``, so the steps converge from any start.
    """
    lowest = S / (ridge + spectrum.sum())
    w = np.maximum(_guess(spectrum, S, ridge, lowest), lowest)
    weights = np.column_stack([power, spectrum, spectrum**2])
    t, (bias, curvature, gamma) = np.empty(len(S)), (squares := np.empty((3, len(S))))
    pending = np.arange(len(S))
    while pending.size:
        at, size = w[pending], S[pending]
        for rows, left in _unlearnt(spectrum, at):
            t[pending[rows]] = left @ spectrum
            squares[:, pending[rows]] = (np.square(left, out=left) @ weights).T
        shortfall = size - at * (ridge + t[pending])
        slope = at * (ridge + curvature[pending])
        for i in np.flatnonzero(slope < 1e-2 * size):
            # On a plateau the subtraction above loses its digits. Count whole modes apart.
            x = at[i] * spectrum
            fractions = np.where(x > 1, 1.0, -x) / (1 + x)
            shortfall[i] = size[i] - np.count_nonzero(x > 1) + fractions.sum() - ridge * at[i]
        step = shortfall / np.where(size > 0, slope, 1.0)
        moving = np.abs(step) > 1e-12
        pending = pending[moving]
        w[pending] = np.maximum(at[moving] * (1 + step[moving]), lowest[pending])
    kappa = ridge + t
    return np.array([w, t, gamma, bias, S * gamma / kappa**2, (ridge + curvature) / kappa])


def _guess(spectrum: FloatArray, S: FloatArray, ridge: float, lowest: FloatArray) -> FloatArray:
    """``w`` at each size, by cubic Hermite interpolation of ``log w`` against ``log S``."""
    if len(S) < 32 or not S.any():
        return lowest
    # Neither the ridge term nor the mode of twice the rank can supply more than all of S.
    beyond = -np.sort(-spectrum)[min(int(2 * S.max()), len(spectrum) - 1)]
    highest = S.max() / ridge if ridge else len(spectrum) / beyond
    if 2 * S.max() < len(spectrum):
        highest = min(highest, 1 / beyond)
    start, stop = np.log([lowest[S > 0].min(), highest])
    points = min(int((stop - start) / TABLE_STEP) + 2, len(S))
    log_w = np.linspace(start, stop + TABLE_STEP, points)
    kappa, slope = np.full((2, points), ridge)
    for rows, left in _unlearnt(spectrum, np.exp(log_w)):
        kappa[rows] += left @ spectrum
        slope[rows] += np.square(left, out=left) @ spectrum

    log_S = np.maximum.accumulate(log_w + np.log(kappa))
    position = np.interp(np.log(S, where=S > 0, out=np.zeros(len(S))), log_S, np.arange(points))
    i = np.minimum(position.astype(int), points - 2)
    u, rise = position - i, log_w[1] - log_w[0]
    before, after = (np.diff(log_S)[i] * (kappa / slope)[j] - rise for j in (i, i + 1))
    bend = np.clip((1 - u) * before - u * after, -rise, rise)
    return np.where(S > 0, np.exp(log_w[i] + u * rise + u * (1 - u) * bend), 0.0)


def _unlearnt(spectrum: FloatArray, w: FloatArray) -> Iterator[tuple[slice, FloatArray]]:
    """``1 - L`` for a few values of ``w`` at a time, in one buffer that stays in the cache."""
    step = max(4, CACHE_ELEMENTS // len(spectrum))
    buffer = np.empty((min(step, len(w)), len(spectrum)))
    # A product of rank two forms 1 + w lambda faster than two broadcasts do.
    columns = np.column_stack([w, np.ones(len(w))])
    rows = np.vstack([spectrum, np.ones(len(spectrum))])
    for start in range(0, len(w), step):
        chunk = slice(start, start + step)
        block = np.matmul(columns[chunk], rows, out=buffer[: len(w) - start])
        yield chunk, np.reciprocal(block, out=block)
