"""Ridge regression on the first rows of a matrix, for many numbers of rows at once.

Every product here goes through scipy's BLAS. numpy brings a second thread pool, and on matrices
this small the two would fight.
"""

import numpy as np
from scipy.linalg import get_lapack_funcs, svd
from scipy.linalg.blas import ddot, dgemm, dsyrk
from scipy.linalg.lapack import dpotrf, dpotrs

from eigendecay.arrays import Array, FloatArray, IntArray

MAX_CONDITION = 1e10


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


def dual_weights(kernel: Array, Y: Array, sizes: IntArray, ridge: float) -> Array:
    """Each row's weight in the kernel ridge fit to the first ``S`` rows: (sizes, outputs, rows).

    The Cholesky factor of ``kernel`` holds that of each leading block, so one serves all sizes.
    Only the lower triangle is read, and ``kernel`` is overwritten.
    """
    n, (potrf, trtrs) = len(kernel), get_lapack_funcs(("potrf", "trtrs"), (kernel,))
    kernel[np.diag_indices(n)] += ridge
    factor, failed_at = potrf(kernel, lower=True, overwrite_a=True, clean=False)
    if failed_at:
        raise ValueError(f"the kernel is singular on {failed_at} rows: use a larger ridge")
    forward = trtrs(factor, Y, lower=True)[0]
    cut = forward.T * (np.arange(n) < sizes[:, None, None])
    duals = trtrs(factor, cut.reshape(-1, n).T, lower=True, trans=1, overwrite_b=True)[0]
    return np.asarray(duals.T.reshape(cut.shape))


def _dual_path(X: FloatArray, Y: FloatArray, sizes: IntArray, ridge: float) -> FloatArray:
    n = sizes[-1]
    duals = dual_weights(dsyrk(1.0, X[:n].T, trans=True, lower=True), Y[:n], sizes, ridge)
    weights = dgemm(1.0, X[:n].T, duals.reshape(-1, n).T)
    return np.asarray(weights.T.reshape(len(sizes), Y.shape[1], -1))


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
    gains = np.zeros_like(values)
    gains[kept] = 1 / (values[kept] + ridge / values[kept])  # a square could leave float64's range
    return np.asarray(dgemm(1.0, dgemm(1.0, Y, left, trans_a=True) * gains, right))
