"""The end of a learning curve, and the ratio of two (Eq 20, Theorem A.2)."""

import numpy as np
import sympy as sp

from eigendecay.theory.claims.checks import Scores, Steps, Symbolic, between, holds, near, require
from eigendecay.theory.claims.record import Claim
from eigendecay.theory.claims.strategies import Task, learnable_tasks, magnitudes
from eigendecay.theory.curves import learning_curve
from eigendecay.theory.large_sample import error_ratio, late_error

ridges, lateness = magnitudes(1e-2, 1e2), magnitudes(1e1, 1e5)
u = sp.Symbol("u", positive=True)  # 1/S


def onset(task: Task, ridge: float) -> float:
    """A size beyond which every mode is learnt, and which bounds the first correction."""
    live = task.eigenvalues[task.eigenvalues > 0]
    return float(3 * len(live) + 2 * ridge / live.min())


def first_order(expression: Symbolic) -> Symbolic:
    """The terms of order 1 and ``1/S`` in a rational function."""
    ratio = sp.together(expression)
    return ratio.subs(u, 0) + u * ratio.diff(u).subs(u, 0)


eq_20 = Claim(
    "eq-20",
    printed="As S grows, the error in mode i is sigma^4 mu_i^2/(S lambda_i)^2 times 1 + o(1).",
    corrected="As printed, in Theorem A.2's setting of finite d, a positive ridge and no noise. "
    "For the total, o(1) is K/S + O(S^-2), with K = 3d - 2 sigma^2 times a weighted mean of "
    "1/lambda_i.",
)


@eq_20.derivation("general")
def one_more_order_gives_the_correction() -> Steps:
    """Each of d modes adds sigma^2/S to t and 1/S to g, which gives Eq 20 and its next term."""
    value, ridge, d = sp.symbols("lambda ridge d", positive=True)
    kappa = ridge * (1 + d * u)
    learnt = value / (kappa * u + value)
    yield first_order(kappa * u * learnt) - ridge * u
    yield first_order(u * learnt**2) - u
    scaled = (kappa / (kappa * u + value)) ** 2 / (1 - d * u)  # S^2 times Eq 17, over mu^2
    yield first_order(scaled) - (ridge / value) ** 2 * (1 + (3 * d - 2 * ridge / value) * u)


@eq_20.for_all(task=learnable_tasks(), ridge=ridges, late=lateness)
def the_curve_ends_as_foretold(task: Task, ridge: float, late: float) -> Scores:
    """learning_curve meets Eq 20 in each mode to O(1/S), and late_error in total to O(S^-2)."""
    size = round(late * onset(task, ridge))
    curve, (limit, correction) = learning_curve(*task, [size], ridge), late_error(*task, ridge)
    live = task.eigenvalues > 0
    printed = task.target_power[live] * (ridge / (size * task.eigenvalues[live])) ** 2
    yield between(1 - 1 / late, curve.mode_error[0, live] / printed, 1 + 7 / late, 0)
    yield near(curve.error * size**2 / limit, 1 + correction / size, 1 / late**2)


thm_a_2 = Claim(
    "thm-a.2",
    printed="The error of an unwhitened kernel over that of a whitened one tends to a constant C, "
    "and is below C at some S if the first kernel's eigenvalues differ by a large factor M.",
    corrected="The limit is right. The ratio is C (1 + (K_1 - K_2)/S + O(S^-2)), with Eq 20's K, "
    "so it dips if K_1 < K_2. A large M ensures that only in fixed dimensions: it must grow with "
    "d_1.",
)


@thm_a_2.derivation("general")
def the_corrections_subtract() -> Steps:
    """The ratio's correction is K_1 - K_2, which falls without limit as M grows in fixed d."""
    K1, K2, rest = sp.symbols("K1 K2 rest", real=True)
    yield first_order((1 + K1 * u) / (1 + K2 * u)) - (1 + (K1 - K2) * u)
    d, ridge, weight, top, M = sp.symbols("d ridge weight top M", positive=True)
    yield sp.Eq(sp.limit(3 * d - 2 * ridge * (weight * M / top + rest), M, sp.oo), -sp.oo)


@thm_a_2.for_all(first=learnable_tasks(), second=learnable_tasks(), ridge=ridges, late=lateness)
def the_ratio_ends_as_foretold(first: Task, second: Task, ridge: float, late: float) -> Scores:
    """The ratio of two learning curves meets error_ratio to O(S^-2), on the side that it names."""
    size = round(late * max(onset(first, ridge), onset(second, ridge)))
    one, other = (learning_curve(*task, [size], ridge).error[0] for task in (first, second))
    ratio, remainder = error_ratio(*first, *second, ridge), 3 / late**2
    yield near(one / other / ratio.limit, 1 + ratio.correction / size, remainder)
    if abs(ratio.correction / size) > remainder:
        yield holds(ratio.from_below == np.less(one / other, ratio.limit))


@thm_a_2.counterexample("conditional")
def no_factor_is_large_enough_for_every_dimension() -> Symbolic:
    """Set M twos and one 2/M against a single 1, with mu = lambda and a ridge of 1. For any whole
    M >= 2 and any S, the ratio exceeds C by at least a positive multiple of one polynomial in
    positive variables, so a dip would need one of its coefficients to be negative.
    """
    x, y, more = sp.symbols("x y more", positive=True)  # x and x + y are the kernels' S/kappa
    M, half = 2 + more, sp.Rational(1, 2)

    def learnt(value: Symbolic, at: Symbolic) -> Symbolic:
        return value * at / (1 + value * at)

    # Eq 18 reads S = x + sum(L_i) for both kernels, so y + L(1, x + y) >= M L(2, x), and y >= 0.
    require(
        sp.factor(learnt(1, x) + y - learnt(1, x + y)) > 0,
        sp.factor(learnt(2, x) - learnt(1, x)) > 0,
    )
    reach = 1 + x + (M - 1) * learnt(1, x) / 2  # hence 1 + x + y is at least this
    first_at_least = M / (half + x) ** 2 + 1 / (M * half + x) ** 2  # as g >= 0
    second_at_most = (1 + 1 / reach) / reach**2  # as 1 - g >= sigma^2/kappa
    excess, scale = sp.fraction(sp.together(first_at_least - (M + 1) * second_at_most))
    require(min(sp.Poly(scale, x, more).coeffs()) > 0)
    return sp.Lt(min(sp.Poly(excess, x, more).coeffs()), 0, evaluate=False)
