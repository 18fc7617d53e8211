"""How collapsed or whitened a spectrum is."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import FloatArray, nonnegative


@dataclass(frozen=True)
class PowerLaw:
    """An exponent fitted over ranks ``first`` to ``last`` (from 1, inclusive).

    ``r2`` is the fit's quality on log-log axes. ``a`` and ``b`` are the tightest constants of
    He & Ozay's Definition 2.1 over all non-zero eigenvalues, not just the fitted ones.
    """

    beta: float
    first: int
    last: int
    r2: float
    a: float
    b: float


def power_law(d: int, beta: float) -> FloatArray:
    """The spectrum ``i ** -beta`` for ``i = 1, ..., d``.

    >>> power_law(2, 2.0)
    array([1.  , 0.25])
    """
    return np.arange(1.0, d + 1) ** -beta


def descending(eigenvalues: ArrayLike) -> FloatArray:
    """Checked eigenvalues, largest first."""
    values = nonnegative("eigenvalues", eigenvalues)
    if values.ndim != 1 or not values.size:
        raise ValueError(f"eigenvalues must have shape (modes,), got {values.shape}")
    return -np.sort(-values)


def nesum(eigenvalues: ArrayLike) -> float:
    """Normalised eigenvalue sum, ``sum(lambda) / max(lambda)`` (He & Ozay, Definition 4.1).

    It is 0 for constant features, 1 at rank one and the dimension when they are white.

    >>> nesum([4.0, 2.0, 2.0])
    2.0
    """
    values = descending(eigenvalues)
    return float(np.sum(values / values[0])) if values[0] else 0.0


def rankme(singular_values: ArrayLike) -> float:
    """RankMe (Garrido et al., 2023): ``exp`` of the entropy of ``sigma / sum(sigma)``.

    It takes the singular values of the embedding matrix, not covariance eigenvalues. ``0 log 0``
    counts as 0 in place of the paper's small constant, which can lift it above the dimension.

    >>> round(rankme([3.0, 1.0]), 3)
    1.755
    """
    values = descending(singular_values)
    if not values[0]:
        return 0.0
    shares = values / values.sum()
    shares = shares[shares > 0]
    return min(float(np.exp(-shares @ np.log(shares))), float(len(shares)))


def power_law_constants(eigenvalues: ArrayLike, beta: float) -> tuple[float, float]:
    """The tightest ``a, b`` with ``a <= lambda_i i ** beta <= b`` (He & Ozay, Definition 2.1).

    Every positive finite spectrum has such constants, so it is ``b / a`` that carries meaning.

    >>> power_law_constants([4.0, 1.0, 1.0], beta=1)
    (2.0, 4.0)
    """
    values = descending(eigenvalues)
    levels = values / power_law(len(values), beta)
    return float(levels.min()), float(levels.max())


def fit_power_law(
    eigenvalues: ArrayLike, first: int | None = None, last: int | None = None
) -> PowerLaw:
    """Fit ``lambda_i ~ i ** -beta`` by least squares on log-log axes, each decade weighing alike.

    The default range runs from rank 10, where He & Ozay start their power laws, to half the rank,
    beyond which sample spectra droop. Below rank 40 it is the whole spectrum. At rank one ``beta``
    is infinite (Definition 2.2), and at rank zero it is NaN.

    >>> round(fit_power_law(power_law(100, 1.5)).beta, 9)
    1.5
    """
    values = descending(eigenvalues)
    rank = int(np.count_nonzero(values))
    if rank < 2:
        top = float(values[0])
        return PowerLaw(np.inf if rank else np.nan, rank, rank, np.nan, top, top)
    usual = (10, rank // 2) if rank >= 40 else (1, rank)
    first, last = usual[0] if first is None else first, usual[1] if last is None else last
    if not 1 <= first < last <= rank:
        raise ValueError(f"the fit needs 1 <= first < last <= {rank}, got {first} and {last}")

    ranks = np.arange(first, last + 1)
    logs = np.log([ranks, values[ranks - 1] / values[first - 1]])
    (var_x, cov), (_, var_y) = np.cov(logs, aweights=1 / ranks)
    beta = abs(float(cov / var_x))
    r2 = float(cov**2 / (var_x * var_y)) if var_y > 1e-20 else 1.0
    return PowerLaw(beta, first, last, r2, *power_law_constants(values[:rank], beta))
