"""How collapsed or whitened a spectrum is."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import FloatArray, check_working_array
from eigendecay.theory.checks import modes, number, whole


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

    It is white at ``beta = 0`` and has rank one at infinity (He & Ozay, Definition 2.2).

    >>> power_law(2, 2.0)
    array([1.  , 0.25])
    """
    d = whole("d", d, 1)
    check_working_array("the spectrum", modes=d)
    collapsed = isinstance(beta, Real) and beta == np.inf
    return np.arange(1.0, d + 1) ** -(np.inf if collapsed else number("beta", beta))


def nesum(eigenvalues: ArrayLike) -> float:
    """Normalised eigenvalue sum, ``sum(lambda) / max(lambda)`` (He & Ozay, Definition 4.1).

    It is 0 for constant features, 1 at rank one and the dimension when they are white.

    >>> nesum([4.0, 2.0, 2.0])
    2.0
    """
    values = _descending(eigenvalues=eigenvalues)
    return float(np.sum(values / values[0])) if values[0] else 0.0


def rankme(singular_values: ArrayLike) -> float:
    """RankMe (Garrido et al., 2023): ``exp`` of the entropy of ``sigma / sum(sigma)``.

    It takes the singular values of the embedding matrix, not covariance eigenvalues. ``0 log 0``
    counts as 0 in place of the paper's small constant, which can lift it above the dimension.

    >>> round(rankme([3.0, 1.0]), 3)
    1.755
    """
    values = _descending(singular_values=singular_values)
    if not values[0]:
        return 0.0
    shares = values / values[0] / np.sum(values / values[0])
    shares = shares[shares > 0]
    return min(float(np.exp(-shares @ np.log(shares))), float(len(shares)))


def power_law_constants(eigenvalues: ArrayLike, beta: float) -> tuple[float, float]:
    """The tightest ``a, b`` with ``a <= lambda_i i ** beta <= b`` (He & Ozay, Definition 2.1).

    ``i`` is the rank, so the eigenvalues may come in any order. Every positive finite spectrum has
    such constants, so it is ``b / a`` that carries meaning.

    >>> power_law_constants([4.0, 1.0, 1.0], beta=1)
    (2.0, 4.0)
    """
    values = _descending(eigenvalues=eigenvalues)
    levels = values / power_law(len(values), number("beta", beta))
    return float(levels.min()), float(levels.max())


def fit_power_law(
    eigenvalues: ArrayLike, first: int | None = None, last: int | None = None
) -> PowerLaw:
    """Fit ``lambda_i ~ i ** -beta`` by least squares on log-log axes, each decade weighing alike.

    The eigenvalues may come in any order, and zeros are left out. The fit covers ranks ``first`` to
    ``last``, counted from 1. By default that is from rank 10, where He & Ozay start their power
    laws, to half the rank, beyond which sample spectra droop; below rank 40 it is the whole
    spectrum. At rank one ``beta`` is infinite (Definition 2.2), and at rank zero it is NaN.

    >>> round(fit_power_law(power_law(100, 1.5)).beta, 9)
    1.5
    """
    values = _descending(eigenvalues=eigenvalues)
    rank = int(np.count_nonzero(values))
    if rank < 2:
        top = float(values[0])
        return PowerLaw(np.inf if rank else np.nan, rank, rank, np.nan, top, top)
    usual_first, usual_last = (10, rank // 2) if rank >= 40 else (1, rank)
    first = usual_first if first is None else whole("first", first, 1)
    last = usual_last if last is None else whole("last", last, 1)
    if not first < last <= rank:
        raise ValueError(f"the fit needs 1 <= first < last <= {rank}, got {first} and {last}")

    ranks = np.arange(first, last + 1)
    logs = np.log([ranks, values[ranks - 1] / values[first - 1]])
    (var_x, cov), (_, var_y) = np.cov(logs, aweights=1 / ranks)
    beta = abs(float(cov / var_x))
    r2 = float(cov**2 / (var_x * var_y)) if var_y > 1e-20 else 1.0
    return PowerLaw(beta, first, last, r2, *power_law_constants(values[:rank], beta))


def _descending(**vector: ArrayLike) -> FloatArray:
    return -np.sort(-modes(**vector)[0])
