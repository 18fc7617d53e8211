"""PostMan-Pat's map (He & Ozay, Algorithm 1 and Proposition 5.1), on a known spectrum."""

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import FloatArray, nonnegative
from eigendecay.theory.checks import whole
from eigendecay.theory.spectrum import descending


def check_settings(beta: float, base_rank: int) -> None:
    nonnegative("beta", beta)
    whole("base_rank", base_rank, 1)


def pmp_spectrum(eigenvalues: ArrayLike, beta: float, base_rank: int = 10) -> FloatArray:
    """The eigenvalues after PMP: ``lambda_r (r / i) ** beta`` for ranks ``i > r = base_rank``.

    Ranks count from 1, as in the proof of Proposition 5.1. The pseudocode anchors on
    ``lambda_(r+1)`` instead, which lowers the whole tail by ``lambda_(r+1) / lambda_r``. Zero
    eigenvalues stay zero, since no linear map restores rank.

    >>> pmp_spectrum([8.0, 4.0, 2.0, 1.0, 0.0], beta=1, base_rank=2).round(3)
    array([8.   , 4.   , 2.667, 2.   , 0.   ])
    """
    check_settings(beta, base_rank)
    values = descending(eigenvalues)
    if not np.array_equal(values, np.asarray(eigenvalues)):
        raise ValueError("eigenvalues must be in decreasing order")
    tail = np.arange(base_rank, np.count_nonzero(values))
    if tail.size:
        values[tail] = values[base_rank - 1] * (base_rank / (tail + 1)) ** beta
    return values


def pmp_gains(eigenvalues: ArrayLike, beta: float, base_rank: int = 10) -> FloatArray:
    """The factor by which PMP multiplies each principal coordinate. It is 0 on null modes."""
    after, before = pmp_spectrum(eigenvalues, beta, base_rank), np.asarray(eigenvalues)
    return np.sqrt(after / np.where(before > 0, before, 1.0))


def pmp_matrix(
    eigenvalues: ArrayLike, eigenvectors: FloatArray, beta: float, base_rank: int = 10
) -> FloatArray:
    """The symmetric ``W_PMP = V diag(gains) V'``, for eigenvectors in the columns of ``V``."""
    half = eigenvectors * np.sqrt(pmp_gains(eigenvalues, beta, base_rank))
    return half @ half.T
