"""How fast learning curves fall, and where two of them cross (Prop 4.2, Cor 4.3)."""

from math import inf, isclose
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq

from eigendecay.arrays import FloatArray, nonnegative
from eigendecay.theory.curves import learning_curve


class Rate(NamedTuple):
    """The error is of the order of ``S^-exponent``, times ``log S`` if ``logarithmic``."""

    exponent: float
    logarithmic: bool = False


def curve_exponent(
    alpha: float, beta: float, ridge: float = 1.0, noise: float = 0.0, *, finite: bool = False
) -> Rate:
    """Prop 4.2 in every regime, for ``lambda_i ~ i^-beta`` and ``mu_i^2 ~ i^-alpha``.

    ========  =====  ==========================================  ================
    ridge     noise  infinite dimension, ``beta > 1``            finite dimension
    ========  =====  ==========================================  ================
    positive  none   ``min((alpha - 1) / beta, 2)``              2
    none      none   ``min(alpha - 1, 2 beta)``                  infinity
    positive  some   ``min((alpha - 1) / beta, 1 - 1 / beta)``   1
    none      some   0                                           1
    ========  =====  ==========================================  ================

    With ``beta <= 1`` the trace diverges with the dimension and nothing is learnt. The ridge is
    held fixed, and a finite spectrum follows the infinite rate until its last mode is learnt.

    >>> curve_exponent(alpha=2, beta=2), curve_exponent(alpha=2, beta=2, ridge=0).exponent
    (Rate(exponent=0.5, logarithmic=False), 1.0)
    """
    for name, value in {"alpha": alpha, "beta": beta, "ridge": ridge, "noise": noise}.items():
        nonnegative(name, value)
    if finite:
        return Rate(1.0 if noise else 2.0 if ridge else inf)
    if alpha <= 1:
        raise ValueError(f"alpha must exceed 1 for the target to have finite power, got {alpha:g}")
    if beta <= 1 or (noise and not ridge):
        return Rate(0.0)
    learnt = 1 / beta if ridge else 1.0  # about S^learnt modes have been learnt
    if noise:
        return Rate(min(learnt * (alpha - 1), 1 - learnt))
    return Rate(learnt * min(alpha - 1, 2 * beta), logarithmic=isclose(alpha - 1, 2 * beta))


def crossing_sizes(
    first: ArrayLike,
    second: ArrayLike,
    target_power: ArrayLike,
    ridge: float = 1.0,
    noise: float = 0.0,
) -> FloatArray:
    """The sizes at which the learning curves of two spectra on one target cross (Figure 5).

    Sizes from 1 to 1e12 are searched, 16 to a decade, and the result is empty if one curve stays
    below the other. Two crossings less than 16% apart can be missed.

    >>> ranks = np.arange(1.0, 2049)
    >>> crossing_sizes(ranks**-1, ranks**-2, ranks**-2).round()
    array([56.])
    """

    def lead(sizes: ArrayLike) -> FloatArray:
        # An angle in place of a ratio, since a curve with no ridge can reach 0 or infinity.
        one, other = (
            learning_curve(eigenvalues, target_power, np.atleast_1d(sizes), ridge, noise).error
            for eigenvalues in (first, second)
        )
        return np.arctan2(one, other) - np.arctan2(other, one)

    sizes = np.logspace(0, 12, 12 * 16 + 1)
    leads = lead(sizes)
    clear = np.abs(leads) > 1e-9
    sizes, turns = sizes[clear], np.flatnonzero(np.diff(leads[clear] > 0))
    return np.array([brentq(lambda S: lead(S)[0], *sizes[i : i + 2], rtol=1e-10) for i in turns])
