"""The solver of He & Ozay's implicit Equation 18, for many sizes at once.

With ``kappa = ridge + t`` and ``w = S / kappa``, mode ``i`` is learnt to the extent
``L_i = w lambda_i / (1 + w lambda_i)``, and the equation becomes ``S = ridge w + sum(L_i)``.
That gives ``S`` explicitly, so one table of it starts every size close to its root.

Each eigenvalue stands for ``counts`` modes, and ``power`` is their total.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from eigendecay.arrays import FloatArray

CACHE_ELEMENTS = 2**15
TABLE_STEP = 0.2
MAX_STEPS = 10_000


class Solution(NamedTuple):
    """One entry a size."""

    w: FloatArray
    t: FloatArray
    gamma: FloatArray
    bias: FloatArray  # sum(mu_i^2 (1 - L_i)^2)
    g: FloatArray  # sum(L_i^2) / S
    one_minus_g: FloatArray  # summed apart, as the subtraction would lose its digits


def solve(
    spectrum: FloatArray, counts: FloatArray, power: FloatArray, S: FloatArray, ridge: float
) -> Solution:
    """Equation 18 and the sums that follow from it, for eigenvalues that are all positive."""
    rank = float(counts.sum())
    rooted = (rank > S) | (ridge > 0 and rank > 0)
    columns = np.empty((len(Solution._fields), len(S)))
    if rooted.any():
        columns[:, rooted] = _root(spectrum, counts, power, S[rooted], ridge)
    if not rooted.all():
        columns[:, ~rooted] = _all_learnt(rank, S[~rooted])
    return Solution(*columns)


def _root(
    spectrum: FloatArray, counts: FloatArray, power: FloatArray, S: FloatArray, ridge: float
) -> Solution:
    """Newton's method on ``ridge w + sum(L) = S``.

    The left side is concave and increasing in ``w``, so the steps converge from any start.
    """
    traces = spectrum * counts
    lowest = S / (ridge + traces.sum())
    w = np.maximum(_guess(spectrum, counts, S, ridge, lowest), lowest)
    weights = np.column_stack([power, traces, traces * spectrum])
    t, squares = np.empty(len(S)), np.empty((3, len(S)))
    bias, curvature, gamma = squares  # views, which the loop fills
    pending = np.arange(len(S))
    for _ in range(MAX_STEPS):
        at, size = w[pending], S[pending]
        for rows, left in _unlearnt(spectrum, at):
            t[pending[rows]] = left @ traces
            squares[:, pending[rows]] = (np.square(left, out=left) @ weights).T
        shortfall = size - at * (ridge + t[pending])
        slope = at * (ridge + curvature[pending])
        for i in np.flatnonzero(slope < 1e-2 * size):
            # On a plateau the subtraction above loses its digits. Count whole modes apart.
            x = at[i] * spectrum
            fractions = np.where(x > 1, 1.0, -x) / (1 + x) * counts
            shortfall[i] = size[i] - counts[x > 1].sum() + fractions.sum() - ridge * at[i]
        step = shortfall / np.where(size > 0, slope, 1.0)
        moving = ~(np.abs(step) <= 1e-12)  # so that NaN does not pass for convergence
        pending = pending[moving]
        w[pending] = np.maximum(at[moving] * (1 + step[moving]), lowest[pending])
        if not pending.size:
            break
    else:
        raise ValueError(f"Equation 18 did not converge at the size {S[pending[0]]:g}")
    kappa = ridge + t
    return Solution(w, t, gamma, bias, S * gamma / kappa**2, (ridge + curvature) / kappa)


def _all_learnt(rank: float, S: FloatArray) -> Solution:
    """The limit with all ``rank`` modes learnt, which holds at no ridge and ``S >= rank``."""
    t, gamma, bias = np.zeros((3, len(S)))
    if not rank:
        return Solution(np.zeros(len(S)), t, gamma, bias, np.zeros(len(S)), np.ones(len(S)))
    return Solution(np.full(len(S), np.inf), t, gamma, bias, rank / S, (S - rank) / S)


def _guess(
    spectrum: FloatArray, counts: FloatArray, S: FloatArray, ridge: float, lowest: FloatArray
) -> FloatArray:
    """``w`` at each size, by cubic Hermite interpolation of ``log w`` against ``log S``."""
    if len(S) < 32 or not S.any():
        return lowest
    # Neither the ridge term nor the mode of twice the rank can supply more than all of S.
    beyond = -np.sort(-spectrum)[min(int(2 * S.max()), len(spectrum) - 1)]
    rank, traces = counts.sum(), spectrum * counts
    highest = S.max() / ridge if ridge else rank / beyond
    if 2 * S.max() < rank:
        highest = min(highest, 1 / beyond)
    start, stop = np.log([lowest[S > 0].min(), highest])
    points = min(int((stop - start) / TABLE_STEP) + 2, len(S))
    log_w = np.linspace(start, stop + TABLE_STEP, points)
    kappa, slope = np.full((2, points), ridge)
    for rows, left in _unlearnt(spectrum, np.exp(log_w)):
        kappa[rows] += left @ traces
        slope[rows] += np.square(left, out=left) @ traces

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
