"""PostMan-Pat's map (He & Ozay, Algorithm 1 and Proposition 5.1), on a known spectrum."""

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import FloatArray
from eigendecay.theory.checks import modes, number, reals, whole


def check_settings(beta: float, base_rank: int) -> tuple[float, int]:
    """``beta`` and ``base_rank``, once they are known to be usable."""
    return number("beta", beta), whole("base_rank", base_rank, 1)


def pmp_spectrum(eigenvalues: ArrayLike, beta: float, base_rank: int = 10) -> FloatArray:
    """The eigenvalues after PMP: ``lambda_r (r / i) ** beta`` for ranks ``i > r = base_rank``.

    The eigenvalues may come in any order, and each keeps its place. Ranks count from 1, as in the
    proof of Proposition 5.1. The pseudocode anchors on ``lambda_(r+1)`` instead, which lowers the
    whole tail by ``lambda_(r+1) / lambda_r``. Zeros stay zero, since no linear map restores rank.

    >>> pmp_spectrum([8.0, 4.0, 2.0, 1.0, 0.0], beta=1, base_rank=2).round(3)
    array([8.   , 4.   , 2.667, 2.   , 0.   ])
    """
    beta, base_rank = check_settings(beta, base_rank)
    values = modes(eigenvalues=eigenvalues)[0].copy()
    by_rank = np.argsort(-values, kind="stable")
    tail = np.arange(base_rank, np.count_nonzero(values))
    if tail.size:
        values[by_rank[tail]] = values[by_rank[base_rank - 1]] * (base_rank / (tail + 1)) ** beta
    return values


def pmp_gains(eigenvalues: ArrayLike, beta: float, base_rank: int = 10) -> FloatArray:
    """The factor by which PMP multiplies each principal coordinate. It is 0 on null modes.

    Its square takes each of ``eigenvalues`` to its entry in `pmp_spectrum`.

    >>> pmp_gains([4.0, 1.0, 0.0], beta=0, base_rank=1)
    array([1., 2., 0.])
    """
    after, before = pmp_spectrum(eigenvalues, beta, base_rank), np.asarray(eigenvalues)
    return np.sqrt(after / np.where(before > 0, before, 1.0))


def pmp_matrix(
    eigenvalues: ArrayLike, eigenvectors: ArrayLike, beta: float, base_rank: int = 10
) -> FloatArray:
    """The symmetric ``W_PMP = V diag(gains) V'``, by which PMP multiplies centred features.

    ``eigenvectors`` is ``V``, with a column for each eigenvalue, as ``numpy.linalg.eigh`` gives it.

    >>> pmp_matrix(*np.linalg.eigh(np.diag([4.0, 1.0])), beta=0, base_rank=1).round(12)
    array([[1., 0.],
           [0., 2.]])
    """
    gains, axes = pmp_gains(eigenvalues, beta, base_rank), reals("eigenvectors", eigenvectors)
    if axes.shape[1] != len(gains):
        raise ValueError(f"eigenvectors must have {len(gains)} columns, got shape {axes.shape}")
    half = axes * np.sqrt(gains)
    return half @ half.T
