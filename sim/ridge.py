"""Observed learning curves: real ridge fits, with no intercept, as in He & Ozay's Section 4.1.

Every product here goes through scipy's BLAS. numpy brings a second thread pool, and on matrices
this small the two would fight.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import qr, svd
from scipy.linalg.blas import ddot, dgemm, dsyrk
from scipy.linalg.lapack import dpotrf, dpotrs, dtrtrs

from eigendecay.arrays import FloatArray, IntArray, finite, matrix, nonnegative
from eigendecay.theory.checks import whole
from eigendecay.theory.curves import checked_task

MAX_CONDITION = 1e10


@dataclass(frozen=True)
class ObservedCurve:
    """Squared test error, summed over outputs, in each of the ``trials``: (repeats, sizes)."""

    sizes: IntArray
    trials: FloatArray

    @property
    def error(self) -> FloatArray:
        return np.asarray(self.trials.mean(axis=0))

    @property
    def stderr(self) -> FloatArray:
        """The standard error of ``error`` over the repeats. It is NaN for a single repeat."""
        if len(self.trials) < 2:
            return np.full(len(self.sizes), np.nan)
        return np.asarray(self.trials.std(axis=0, ddof=1) / np.sqrt(len(self.trials)))


@dataclass(frozen=True)
class GaussianCurve(ObservedCurve):
    """An observed curve with the mean error in each mode, of shape (sizes, modes)."""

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

    ``Y`` has shape (rows,) or (rows, outputs). Within a repeat the subsets are nested. No
    intercept is fitted, so centre the features and targets if they need one.
    """
    features, targets = _rows("X", X, "Y", Y)
    test = _rows("X_test", X_test, "Y_test", Y_test)
    for name, ours, theirs in zip("XY", (features, targets), test, strict=True):
        if ours.shape[1] != theirs.shape[1]:
            raise ValueError(f"{name} has {ours.shape[1]} columns, {name}_test {theirs.shape[1]}")
    counts = checked_sizes(sizes, ridge, repeats)
    if counts.max() > len(features):
        raise ValueError(f"sizes go up to {counts.max()}, but X has {len(features)} rows")

    # A rotation of the test rows keeps every error and leaves at most features + outputs of them.
    d, columns = features.shape[1], features.shape[1] + targets.shape[1]
    summary = np.hstack(test) / np.sqrt(len(test[0]))
    if len(summary) > 2 * columns and targets.shape[1] * len(counts) * repeats > 4 * columns:
        summary = qr(summary, mode="r", check_finite=False)[0][:columns]
    fits = subset_scores(features, targets, summary[:, :d], counts, ridge, repeats, seed)
    return ObservedCurve(counts, np.array([squared_error(f, summary[:, d:]) for f in fits]))


def subset_scores(
    X: FloatArray,
    Y: FloatArray,
    X_test: FloatArray,
    sizes: IntArray,
    ridge: float,
    repeats: int,
    seed: int,
) -> Iterator[FloatArray]:
    """For each repeat, what the fit at each size predicts: (sizes, outputs, test rows)."""
    rng = np.random.default_rng(seed)
    inputs = np.asfortranarray(X_test)
    subset = np.empty((max(sizes.max(), 1), X.shape[1]))
    for _ in range(repeats):
        chosen = rng.choice(len(X), len(subset), replace=False)
        X.take(chosen, axis=0, out=subset, mode="clip")  # The default mode would copy twice.
        weights = ridge_path(subset, Y[chosen], sizes, ridge)
        scores = dgemm(1.0, inputs, weights.reshape(-1, X.shape[1]).T)
        yield scores.T.reshape(len(sizes), Y.shape[1], len(inputs))


def squared_error(scores: FloatArray, Y_test: FloatArray) -> FloatArray:
    """The error of ``subset_scores`` at each size, summed over outputs and test rows."""
    wanted = np.ascontiguousarray(Y_test.T)
    return np.array([np.square(at_size - wanted).sum() for at_size in scores])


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

    Each fit's error against the clean target is exact, so it needs no test set.
    """
    spectrum, power, variance = checked_task(eigenvalues, target_power, noise)
    counts = checked_sizes(sizes, ridge, repeats)
    rng = np.random.default_rng(seed)
    trials = np.empty((repeats, len(counts)))
    mode_error = np.zeros((len(counts), len(spectrum)))
    for trial in trials:
        modes = rng.standard_normal((max(counts.max(), 1), len(spectrum)))
        Y = dgemm(1.0, modes.T, np.sqrt(power), trans_a=True)
        Y += np.sqrt(variance) * rng.standard_normal(Y.shape)
        weights = ridge_path(modes * np.sqrt(spectrum), Y, counts, ridge)
        errors = np.square(weights * np.sqrt(spectrum) - np.sqrt(power.T)).sum(axis=1)
        trial[:] = errors.sum(axis=1)
        mode_error += errors / repeats
    return GaussianCurve(counts, trials, mode_error)


def ridge_path(X: FloatArray, Y: FloatArray, sizes: IntArray, ridge: float) -> FloatArray:
    """Ridge weights on the first ``S`` rows, for each ``S``: (sizes, outputs, features)."""
    d = X.shape[1]
    steps, inverse = np.unique(sizes, return_inverse=True)
    weights = np.zeros((len(steps), Y.shape[1], d))
    if ddot(X.ravel(), X.ravel()) >= MAX_CONDITION * ridge:
        for i in np.flatnonzero(steps):
            weights[i] = _by_svd(X[: steps[i]], Y[: steps[i]], ridge)
        return weights[inverse]

    if (few := (steps > 0) & (steps <= d)).any():
        weights[few] = _dual_path(X, Y, steps[few], ridge)
    if steps[-1] > d:
        weights[steps > d] = _primal_path(X, Y, steps[steps > d], ridge)
    return weights[inverse]


def _dual_path(X: FloatArray, Y: FloatArray, sizes: IntArray, ridge: float) -> FloatArray:
    """The Cholesky factor of a kernel holds that of each leading block, so one serves all sizes."""
    n = sizes[-1]
    kernel = dsyrk(1.0, X[:n].T, trans=True, lower=True)
    kernel[np.diag_indices(n)] += ridge
    factor = dpotrf(kernel, lower=True, overwrite_a=True, clean=False)[0]
    forward = dtrtrs(factor, Y[:n], lower=True)[0]
    cut = forward.T * (np.arange(n) < sizes[:, None, None])
    duals = dtrtrs(factor, cut.reshape(-1, n).T, lower=True, trans=1, overwrite_b=True)[0]
    return np.asarray(dgemm(1.0, X[:n].T, duals).T.reshape(len(sizes), Y.shape[1], -1))


def _primal_path(X: FloatArray, Y: FloatArray, sizes: IntArray, ridge: float) -> FloatArray:
    """Each size adds only its new rows to the normal equations."""
    gram = ridge * np.eye(X.shape[1], order="F")
    cross = np.zeros((X.shape[1], Y.shape[1]), order="F")
    weights = []
    for start, stop in zip([0, *sizes], sizes, strict=False):
        new = X[start:stop].T
        gram = dsyrk(1.0, new, 1.0, gram, lower=True, overwrite_c=True)
        cross = dgemm(1.0, new, Y[start:stop], 1.0, cross, overwrite_c=True)
        weights.append(dpotrs(dpotrf(gram, lower=True, clean=False)[0], cross, lower=True)[0].T)
    return np.array(weights)


def _by_svd(X: FloatArray, Y: FloatArray, ridge: float) -> FloatArray:
    """For a ridge too small for the normal equations. At 0 it is the minimum-norm solution."""
    left, values, right = svd(X, full_matrices=False, check_finite=False)
    kept = values > max(X.shape) * np.finfo(float).eps * values[0]
    gains = np.divide(values, values**2 + ridge, where=kept, out=np.zeros_like(values))
    return np.asarray(dgemm(1.0, dgemm(1.0, Y, left, trans_a=True) * gains, right))


def _rows(x_name: str, X: ArrayLike, y_name: str, Y: ArrayLike) -> tuple[FloatArray, FloatArray]:
    outputs = np.asarray(Y)
    features = matrix(x_name, X)
    targets = matrix(y_name, outputs[:, None] if outputs.ndim == 1 else outputs)
    if len(features) != len(targets):
        raise ValueError(f"{x_name} has {len(features)} rows but {y_name} has {len(targets)}")
    return (
        finite(x_name, np.ascontiguousarray(features, np.float64)),
        finite(y_name, np.ascontiguousarray(targets, np.float64)),
    )


def checked_sizes(sizes: ArrayLike, ridge: float, repeats: int) -> IntArray:
    """``sizes`` as integers, once they and the other settings are known to be usable."""
    nonnegative("ridge", ridge)
    whole("repeats", repeats, 1)
    counts = np.atleast_1d(nonnegative("sizes", sizes))
    if counts.ndim != 1 or not counts.size or (counts % 1).any():
        raise ValueError("sizes must be a flat list of whole numbers")
    return counts.astype(np.int64)
