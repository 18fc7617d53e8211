"""Observed learning curves: real ridge fits, with no intercept, as in He & Ozay's Section 4.1.

Products go through scipy's BLAS, as they do in `ridge_path`.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import qr
from scipy.linalg.blas import dgemm

from eigendecay.arrays import (
    Array,
    FloatArray,
    IntArray,
    check_finite,
    check_limit,
    check_working_array,
    feature_matrix,
    matrix,
    nonnegative,
    row_blocks,
)
from eigendecay.sim.ridge_path import ridge_path
from eigendecay.theory.checks import checked_task, number, whole

BLOCK_ELEMENTS = 2**22
MOST_ROTATED = 4096  # columns of test rows, beyond which rotating them takes too much memory
RESOLVED = 1e-20  # of the top eigenvalue: a fit in float64 cannot tell a smaller one from 0


@dataclass(frozen=True, eq=False)
class ObservedCurve:
    """Squared test error, summed over outputs, in each of the ``trials``: (repeats, sizes)."""

    sizes: IntArray
    trials: FloatArray

    @property
    def error(self) -> FloatArray:
        """The mean over the repeats, at each of ``sizes``."""
        return np.asarray(self.trials.mean(axis=0))

    @property
    def stderr(self) -> FloatArray:
        """The standard error of ``error`` over the repeats. It is NaN for a single repeat."""
        if len(self.trials) < 2:
            return np.full(len(self.sizes), np.nan)
        return np.asarray(self.trials.std(axis=0, ddof=1) / np.sqrt(len(self.trials)))


@dataclass(frozen=True, eq=False)
class GaussianCurve(ObservedCurve):
    """An observed curve with ``mode_error``, the mean error in each mode: (sizes, modes)."""

    mode_error: FloatArray


def observed_curve(
    X: ArrayLike,
    Y: ArrayLike,
    X_test: ArrayLike,
    Y_test: ArrayLike,
    sizes: ArrayLike,
    ridge: float = 1.0,
    repeats: int = 10,
    seed: int = 0,
) -> ObservedCurve:
    """The test error of ridge regression on random subsets of ``X`` (rows, features).

    ``Y`` holds real targets, of shape (rows,) or (rows, outputs): give classes as one-hot rows.
    Each repeat draws one subset of each of ``sizes``, nested and without replacement. ``ridge`` is
    the paper's ``sigma^2``, and 0 gives the minimum-norm fit. No intercept is fitted, so centre the
    features and targets if they need one. The arrays may be memory maps, and are not copied whole.

    >>> observed_curve([[1], [1]], [2, 2], [[1]], [2], sizes=[0, 1], ridge=1).error.round(12)
    array([4., 1.])
    """
    features, targets = _rows("X", X, "Y", Y)
    test = _rows("X_test", X_test, "Y_test", Y_test)
    for name, ours, theirs in zip("XY", (features, targets), test, strict=True):
        if ours.shape[1] != theirs.shape[1]:
            raise ValueError(f"{name} has {ours.shape[1]} columns, {name}_test {theirs.shape[1]}")
    counts = checked_sizes(sizes, ridge, repeats)
    if counts.max() > len(features):
        raise ValueError(f"sizes go up to {counts.max()}, but X has {len(features)} rows")
    d, outputs, tested = features.shape[1], targets.shape[1], len(test[0])
    _check_fits(counts, d, outputs)

    if d + outputs <= min(tested / 2, outputs * len(counts) * repeats / 4, MOST_ROTATED):
        test = _rotated(*test)
    fits = _subset_weights(features, targets, counts, float(ridge), int(repeats), seed)
    return ObservedCurve(counts, np.array([_total_error(fit, *test) / tested for fit in fits]))


def gaussian_curve(
    eigenvalues: ArrayLike,
    target_power: ArrayLike,
    sizes: ArrayLike,
    ridge: float = 1.0,
    noise: ArrayLike = 0.0,
    repeats: int = 10,
    seed: int = 0,
) -> GaussianCurve:
    """What ``theory.learning_curve`` predicts, observed on Gaussian features of that spectrum.

    It takes the same arguments, with whole ``sizes``, and fits ``repeats`` fresh samples of each.
    A fit's error against the clean target is exact, so it needs no test set.

    >>> gaussian_curve([2.0, 1.0], [1.0, 3.0], sizes=[0, 5], ridge=0).error.round(12)
    array([4., 0.])
    """
    spectrum, power, variance = checked_task(eigenvalues, target_power, noise)
    counts = checked_sizes(sizes, ridge, repeats)
    largest = max(int(counts.max()), 1)
    _check_fits(counts, *power.shape)
    reached = np.sort(spectrum[spectrum > 0])[-largest:]
    if reached.size and reached[0] + ridge / largest < RESOLVED * reached[-1]:
        raise ValueError(
            f"with so small a ridge, {largest} rows learn eigenvalues under {RESOLVED:g} of the "
            "largest, which a fit in float64 cannot resolve: use a larger ridge or smaller sizes"
        )

    rng, deviations, target = np.random.default_rng(seed), np.sqrt(spectrum), np.sqrt(power)
    X = np.empty((largest, len(spectrum)))
    trials = np.empty((int(repeats), len(counts)))
    mode_error = np.zeros((len(counts), len(spectrum)))
    for trial in trials:
        rng.standard_normal(out=X)
        Y = dgemm(1.0, X.T, target, trans_a=True)
        Y += np.sqrt(variance) * rng.standard_normal(Y.shape)
        X *= deviations
        weights = ridge_path(X, Y, counts, float(ridge))
        errors = np.square(weights * deviations - target.T).sum(axis=1)
        trial[:] = errors.sum(axis=1)
        mode_error += errors / repeats
    return GaussianCurve(counts, trials, mode_error)


def checked_sizes(sizes: ArrayLike, ridge: float, repeats: int) -> IntArray:
    """``sizes`` as integers, once they and the other settings are known to be usable."""
    number("ridge", ridge)
    check_limit("the run", whole("repeats", repeats, 1), "repeats")
    counts = np.atleast_1d(nonnegative("sizes", sizes))
    if counts.ndim != 1 or not counts.size or (counts % 1).any():
        raise ValueError("sizes must be a flat list of whole numbers")
    check_limit("the list", counts.size, "sizes")
    check_limit("the largest size", counts.max(), "rows")
    return counts.astype(np.int64)


def _check_fits(sizes: IntArray, features: int, outputs: int) -> None:
    check_working_array("the largest sample", rows=int(sizes.max()), features=features)
    check_working_array("its targets", rows=int(sizes.max()), outputs=outputs)
    check_working_array("the fitted weights", sizes=len(sizes), outputs=outputs, features=features)


def _subset_weights(
    X: Array, Y: Array, sizes: IntArray, ridge: float, repeats: int, seed: int
) -> Iterator[FloatArray]:
    """For each repeat, the `ridge_path` on a fresh draw of rows."""
    rng = np.random.default_rng(seed)
    subset = np.empty((max(int(sizes.max()), 1), X.shape[1]))
    for _ in range(repeats):
        chosen = rng.choice(len(X), len(subset), replace=False)
        for rows in row_blocks(subset, 2**15):  # in blocks, the copy between stays in the cache
            subset[rows] = X[chosen[rows]]
        yield ridge_path(subset, np.asarray(Y[chosen], np.float64), sizes, ridge)


def _scores(weights: FloatArray, X: Array) -> FloatArray:
    scores = dgemm(1.0, X.T, weights.reshape(-1, X.shape[1]).T, trans_a=True)
    return np.asarray(scores.T.reshape(*weights.shape[:2], len(X)))


def _squared_error(scores: FloatArray, Y_test: Array) -> FloatArray:
    """The error of `_scores` at each size, summed over outputs and test rows."""
    wanted = np.ascontiguousarray(Y_test.T, np.float64)
    return np.array([np.square(at_size - wanted).sum() for at_size in scores])


def _total_error(weights: FloatArray, X: Array, Y: Array) -> FloatArray:
    """The squared error at each size, summed over the test rows a block at a time."""
    sizes, outputs, features = weights.shape
    step = max(1, BLOCK_ELEMENTS // max(sizes * outputs, features))
    blocks = (slice(start, start + step) for start in range(0, len(X), step))
    return np.asarray(sum(_squared_error(_scores(weights, X[rows]), Y[rows]) for rows in blocks))


def _rotated(X: Array, Y: Array) -> tuple[Array, Array]:
    """At most features + outputs rows, on which each fit has the same total error as on these."""
    d, columns = X.shape[1], X.shape[1] + Y.shape[1]
    kept = np.empty((0, columns))
    for rows in row_blocks(X, max(BLOCK_ELEMENTS // columns, 2 * columns) * d):
        stacked = np.block([[kept], [X[rows], Y[rows]]])
        kept = qr(stacked, mode="r", check_finite=False)[0][:columns]
    return kept[:, :d].copy(), kept[:, d:].copy()


def _rows(x_name: str, X: ArrayLike, y_name: str, Y: ArrayLike) -> tuple[Array, Array]:
    outputs = np.asarray(Y)
    features = feature_matrix(x_name, X)
    targets = matrix(y_name, outputs[:, None] if outputs.ndim == 1 else outputs)
    if len(features) != len(targets):
        raise ValueError(f"{x_name} has {len(features)} rows but {y_name} has {len(targets)}")
    check_finite(x_name, features)
    check_finite(y_name, targets)
    return features, targets
