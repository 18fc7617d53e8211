"""Noiseless learning curves after every mode has been learnt (Eq 20, Theorem A.2)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.theory.checks import checked_task, number, positive


class Expansion(NamedTuple):
    """``limit * (1 + correction / S + O(S^-2))``, as the number ``S`` of labelled rows grows."""

    limit: float
    correction: float

    @property
    def from_below(self) -> bool:
        """Whether the quantity is below its limit for all large ``S``, by its first correction."""
        return self.correction < 0


def late_error(eigenvalues: ArrayLike, target_power: ArrayLike, ridge: float = 1.0) -> Expansion:
    """Eq 20 and its next term: the expansion of ``S^2`` times the error.

    With ``p_i = mu_i^2 / lambda_i^2`` and ``d`` non-zero eigenvalues, the limit is
    ``ridge^2 sum(p_i)`` and the correction is ``3 d - 2 ridge sum(p_i / lambda_i) / sum(p_i)``.
    The arguments are those of `learning_curve`, with a positive ``ridge`` and no noise.

    >>> late_error([1.0, 1.0], [1.0, 1.0])
    Expansion(limit=2.0, correction=4.0)
    """
    spectrum, powers, _ = checked_task(eigenvalues, target_power)
    ridge = number("ridge", positive("ridge", ridge))
    power, live = powers.sum(axis=1), spectrum > 0
    if power[~live].any():
        raise ValueError("target_power is positive on a zero eigenvalue, so the error never ends")
    if not power.any():
        raise ValueError("target_power is all zero, so there is no error to expand")
    wanted = power > 0
    with np.errstate(over="ignore"):
        hardness = ridge / spectrum[wanted]
        terms = power[wanted] * hardness * hardness
        limit = float(terms.sum())
    if not 0 < limit < np.inf:
        raise ValueError("the sum of target_power (ridge / eigenvalues)^2 leaves float64's range")
    return Expansion(limit, float(3 * live.sum() - 2 * hardness @ (terms / limit)))


def error_ratio(
    first: ArrayLike,
    first_power: ArrayLike,
    second: ArrayLike,
    second_power: ArrayLike,
    ridge: float = 1.0,
) -> Expansion:
    """Theorem A.2: the error of the first kernel over that of the second, each on its own target.

    ``first`` and ``second`` are eigenvalues, and may differ in number. Each has its target power.
    ``limit`` is the theorem's ``C``. If ``from_below``, the ratio dips under ``C``.

    >>> ratio = error_ratio([1.0, 0.1], [1.0, 0.01], [1.0, 1.0], [1.0, 1.0])
    >>> ratio.limit, ratio.from_below
    (1.0, True)
    """
    one, other = late_error(first, first_power, ridge), late_error(second, second_power, ridge)
    return Expansion(one.limit / other.limit, one.correction - other.correction)
