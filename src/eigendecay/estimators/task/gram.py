"""What a Gram matrix must be: square, symmetric and positive semi-definite, up to rounding."""

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import Array, FloatArray, check_finite, feature_matrix, row_blocks
from eigendecay.estimators.spectrum.rounding import Rounding

ROUNDING = 1e-5  # of the largest entry. Many matrices were computed in float32, or saved as text.
COARSEST = 1e-2  # of the largest entry, for a matrix that was saved with few decimals
RESOLVED = 1e-12  # of the top eigenvalue
BLOCK_ELEMENTS = 2**18


def symmetric(name: str, value: ArrayLike) -> Array:
    """``value`` as a finite symmetric matrix. An array is not copied."""
    K = feature_matrix(name, value)
    if K.shape[0] != K.shape[1]:
        raise ValueError(f"{name} must be a square Gram matrix, got shape {K.shape}")
    check_finite(name, K)
    if place := asymmetry(K):
        i, j = place
        raise ValueError(
            f"{name} is not symmetric, as a Gram matrix must be: "
            f"[{i}, {j}] is {K[i, j]:.6g} but [{j}, {i}] is {K[j, i]:.6g}"
        )
    return K


def asymmetry(K: Array) -> tuple[int, int] | None:
    """An entry of a square matrix that differs from its mirror image by more than rounding."""
    limit = _rounding(K) * max(float(K.max()), -float(K.min()))
    for rows in row_blocks(K, BLOCK_ELEMENTS):
        gaps = np.abs(np.subtract(K[rows], K[:, rows].T, dtype=np.float64))
        if gaps.max() > limit:
            i, j = divmod(int(gaps.argmax()), len(K))
            return rows.start + i, j
    return None


def check_definite(name: str, K: Array) -> None:
    """Refuse a symmetric matrix with an eigenvalue further below 0 than rounding can put it."""
    from scipy.linalg.lapack import dpotrf

    if not K.any():
        raise ValueError(f"{name} is zero, so nothing can be learnt from it")
    slack = 2 * np.sqrt(len(K)) * _rounding(K) * float(K.diagonal().max())
    shifted = np.array(K, np.float64, order="C")
    shifted[np.diag_indices(len(K))] += slack
    if dpotrf(shifted.T, overwrite_a=True, clean=False)[1]:
        raise ValueError(
            f"{name} is not positive semi-definite, as a Gram matrix must be: it has an eigenvalue "
            f"below {-slack if slack > 0 else 0:.2g}, beyond rounding. Does it hold distances, "
            "or similarities that are no kernel?"
        )


def duplicates(K: Array) -> tuple[int, int] | None:
    """Two rows that the kernel cannot tell apart, if there are any."""
    lengths = K.diagonal().astype(np.float64)
    tolerance = 8 * _epsilon(K) + RESOLVED
    for rows in row_blocks(K, BLOCK_ELEMENTS):
        same = K[rows] >= (lengths[rows, None] + lengths) * (0.5 - tolerance / 2)
        if (later := np.triu(same, rows.start + 1)).any():
            i, j = divmod(int(later.argmax()), len(K))
            return rows.start + i, j
    return None


def refuse_duplicates(pair: tuple[int, int] | None, ridge: float | None) -> None:
    if pair and ridge == 0:
        raise ValueError(
            f"rows {min(pair)} and {max(pair)} (counted from 0) are duplicates, so the Gram matrix "
            "has no inverse at ridge 0: remove duplicate rows, or use a positive ridge"
        )


def decomposed(K: Array) -> tuple[FloatArray, FloatArray]:
    """The eigenvalues that stand out from rounding, largest first, and their unit vectors."""
    from scipy.linalg import eigh

    copy = np.array(K, np.float64, order="C").T
    values, vectors = eigh(copy, overwrite_a=True, check_finite=False, driver="evd")
    # Rounding moves the null eigenvalues as far above 0 as below.
    floor = max(RESOLVED * values[-1], -1.5 * values[0])
    first = min(int(np.searchsorted(values, floor, "right")), len(K) - 1)
    return values[first:][::-1], np.ascontiguousarray(vectors[:, first:][:, ::-1])


def _epsilon(K: Array) -> float:
    return float(np.finfo(K.dtype).eps) if K.dtype.kind == "f" else 0.0


def _rounding(K: Array) -> float:
    """As a share of the largest entry. Some rows show if it was bfloat16, or cut to decimals."""
    rows, binary = K[:: len(K) // 8 + 1].astype(np.float64), Rounding()
    binary.see(rows)
    exact = (d for d in range(9) if np.allclose(rows.round(d), rows, rtol=1e-6, atol=0))
    places = next(exact, 0)  # With fewer than 3, the numbers were more likely typed than rounded.
    decimal = min(10.0**-places / np.abs(rows).max(), COARSEST) if places > 2 else 0
    return float(max(ROUNDING, _epsilon(K), binary.epsilon, decimal))
