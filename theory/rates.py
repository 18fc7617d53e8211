"""How fast learning curves fall, and where two of them cross (Prop 4.2, Cor 4.3)."""

from math import ceil, inf, isclose, log10
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import FloatArray
from eigendecay.theory.checks import modes, number
from eigendecay.theory.curves import MAX_SIZE, learning_curve


class Rate(NamedTuple):
    """The error is of the order of ``S^-exponent``, times ``log S`` if ``logarithmic``."""

    exponent: float
    logarithmic: bool = False


def curve_exponent(
    alpha: float, beta: float, ridge: float = 1.0, noise: float = 0.0, *, finite: bool = False
) -> Rate:
    """Prop 4.2 in every regime, for ``lambda_i ~ i^-beta`` and ``mu_i^2 ~ i^-alpha``.

    In infinite dimension, with ``beta > 1``, and then in ``finite`` dimension, the exponent is:

    - with a ridge and no noise, ``min((alpha - 1) / beta, 2)``, or 2;
    - with neither, ``min(alpha - 1, 2 beta)``, or infinity;
    - with both, ``min((alpha - 1) / beta, 1 - 1 / beta)``, or 1;
    - with noise and no ridge, 0, or 1.

    With ``beta <= 1`` the trace diverges with the dimension and nothing is learnt. The ridge is
    held fixed, and a finite spectrum follows the infinite rate until its last mode is learnt.

    >>> curve_exponent(alpha=2, beta=2), curve_exponent(alpha=2, beta=2, ridge=0).exponent
    (Rate(exponent=0.5, logarithmic=False), 1.0)
    """
    alpha, beta = number("alpha", alpha), number("beta", beta)
    ridge, noise = number("ridge", ridge), number("noise", noise)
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

    ``first`` and ``second`` hold the eigenvalues of the same modes, and the other arguments are
    those of `learning_curve`. Sizes are searched from 1 until both curves have long learnt every
    mode, or to 1e30, and the result is empty if one curve stays below the other. There are 16 sizes
    to a decade, so two crossings less than 16% apart can be missed, as can those at which the
    curves stay within 1e-9 of each other.

    >>> ranks = np.arange(1.0, 2049)
    >>> crossing_sizes(ranks**-1, ranks**-2, ranks**-2).round()
    array([56.])
    """
    from scipy.optimize import brentq  # slow to import, and nothing else in the theory needs it

    spectra = np.array(modes(first=first, second=second))

    def lead(sizes: ArrayLike) -> FloatArray:
        # An angle in place of a ratio, since a curve with no ridge can reach 0 or infinity.
        one, other = (
            learning_curve(eigenvalues, target_power, np.atleast_1d(sizes), ridge, noise).error
            for eigenvalues in spectra
        )
        return np.arctan2(one, other) - np.arctan2(other, one)

    smallest = float(spectra.min(initial=inf, where=spectra > 0))
    last_learnt = len(spectra[0]) + number("ridge", ridge) / smallest
    decades = ceil(log10(min(1e9 * last_learnt, MAX_SIZE)))
    sizes = np.geomspace(1, 10.0**decades, 16 * decades + 1)
    leads = lead(sizes)
    clear = np.abs(leads) > 1e-9
    sizes, turns = sizes[clear], np.flatnonzero(np.diff(leads[clear] > 0))
    return np.array([brentq(lambda S: lead(S)[0], *sizes[i : i + 2], rtol=1e-10) for i in turns])
