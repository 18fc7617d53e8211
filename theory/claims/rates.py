"""The exponent of a learning curve, and the comparison of two (Prop 4.2, Cor 4.3)."""

import numpy as np
import sympy as sp
from hypothesis import strategies as st

from eigendecay.theory.claims.brute_force import far_curve, printed_curve
from eigendecay.theory.claims.checks import Scores, Steps, Symbolic, close, holds, near, require
from eigendecay.theory.claims.record import Claim
from eigendecay.theory.claims.strategies import magnitudes, or_zero
from eigendecay.theory.curves import learning_curve
from eigendecay.theory.rates import crossing_sizes, curve_exponent
from eigendecay.theory.spectrum import power_law

alphas, betas, wobbles = st.floats(1.2, 10), st.floats(1.2, 4), st.floats(0, 0.2)
ridges, noises = magnitudes(1e-3, 1e3), or_zero(magnitudes(1e-3, 10))
S = sp.Symbol("S", positive=True)


def exponent_of(error: Symbolic) -> Symbolic:
    """The ``p`` for which a rational function of ``S`` falls as ``S^-p``."""
    top, bottom = sp.fraction(sp.together(error))
    return sp.degree(bottom, S) - sp.degree(top, S)


def finite_exponent(alpha: int, beta: int, d: int = 4) -> Symbolic:
    """The exact exponent of Eq 17 with a ridge of 1, from ``1 <= kappa <= 1/(1 - d/S)``."""
    ranks = [sp.Integer(i) for i in range(1, d + 1)]
    floor = sum(i**-alpha / (1 + S * i**-beta) ** 2 for i in ranks)
    ceiling = sum(i**-alpha / (S * i**-beta) ** 2 for i in ranks) / (1 - d / S) ** 3
    require(exponent_of(floor) - exponent_of(ceiling))
    return exponent_of(floor)


prop_4_2 = Claim(
    "prop-4.2",
    printed="If lambda_i ~ i^-beta and mu_i^2 ~ i^-alpha, the error falls as S^-((alpha - "
    "1)/beta).",
    corrected="This needs infinite dimension, beta > 1, a fixed positive ridge and alpha - 1 < "
    "2 beta. The exponent is at most 2, is min(alpha - 1, 2 beta) with no ridge, and ends at 2 in "
    "any finite dimension.",
)


@prop_4_2.derivation("general")
def a_change_of_variable_gives_the_exponent() -> Steps:
    """With sums as integrals and x = S/kappa, about x^(1/beta) modes are learnt, and the bias is
    x^((1 - alpha)/beta) times an integral that is finite just when 1 < alpha < 2 beta + 1.
    """
    v, knee, alpha, beta = sp.symbols("v knee alpha beta", positive=True)
    rank, x = knee * v, knee**beta
    unlearnt = 1 / (1 + sp.powsimp(sp.expand_power_base(x * rank**-beta)))
    yield unlearnt.diff(knee)
    shape = v ** (2 * beta - alpha) / (1 + v**beta) ** 2
    yield rank**-alpha * unlearnt**2 * knee - knee ** (1 - alpha) * shape
    yield sp.limit(sp.powsimp(shape / v ** (2 * beta - alpha)), v, 0) - 1
    yield sp.limit(sp.powsimp(shape * v**alpha), v, sp.oo) - 1


@prop_4_2.for_all(alpha=alphas, beta=betas, ridge=or_zero(ridges), noise=noises, wobble=wobbles)
def endless_spectra_have_that_slope(
    alpha: float, beta: float, ridge: float, noise: float, wobble: float
) -> Scores:
    """curve_exponent is the slope of Eq 17-19 on endless, rippled power laws, in every regime."""
    # Where bias and noise nearly share an exponent, their constants can differ a millionfold. Only
    # so long a span keeps the change from one to the other out of the slope.
    early, late = (far_curve(alpha, beta, ridge, noise, wobble, at) for at in (1000, 4000))
    slope = (late[1] - early[1]) / (late[0] - early[0])
    yield near(-slope, curve_exponent(alpha, beta, ridge, noise).exponent, 0.01)


@prop_4_2.for_all(
    d=st.integers(1, 16), alpha=alphas, beta=st.floats(0, 3), ridge=or_zero(ridges), noise=noises
)
def finite_spectra_have_that_slope(
    d: int, alpha: float, beta: float, ridge: float, noise: float
) -> Scores:
    """curve_exponent is the last slope of learning_curve in finite dimension, in every regime."""
    sizes = [1e22, 1e23]
    early, late = learning_curve(power_law(d, beta), power_law(d, alpha), sizes, ridge, noise).error
    exponent = curve_exponent(alpha, beta, ridge, noise, finite=True).exponent
    yield close(late, early * 10**-exponent, 1e-3)
    yield holds((early == 0) == (exponent == np.inf))


@prop_4_2.counterexample("conditional")
def finite_dimension_ends_at_two() -> Symbolic:
    """In dimension 4, with alpha = beta = 2, the exponent would have to be (alpha - 1)/beta."""
    return sp.Eq(finite_exponent(alpha=2, beta=2), sp.Rational(2 - 1, 2), evaluate=False)


@prop_4_2.counterexample("conditional")
def the_first_mode_caps_the_exponent() -> Symbolic:
    """In any dimension, a ridge of 1 leaves at least 1/(1 + S)^2 of the first mode, so that term's
    exponent would have to reach (alpha - 1)/beta at alpha = 7 and beta = 2.
    """
    t = sp.Symbol("t", positive=True)
    unlearnt = (1 + t) / (1 + t + S)
    require(sp.factor(unlearnt.diff(t)) > 0)
    return sp.Ge(exponent_of(unlearnt.subs(t, 0) ** 2), sp.Rational(7 - 1, 2), evaluate=False)


cor_4_3 = Claim(
    "cor-4.3",
    printed="The log ratio of two kernels' errors is c + (1 - alpha)(1/beta - 1/beta') log S.",
    corrected="Both kernels must meet the corrected Prop 4.2, and c is a bounded term. The rates "
    "do not by themselves imply Figure 5's crossing, which Eq 17-19 do give.",
)


@cor_4_3.derivation("general")
def the_exponents_subtract() -> Steps:
    """The logarithm of a ratio of two such power laws has that slope in log S."""
    alpha, beta, other, c, other_c = sp.symbols("alpha beta other c other_c", positive=True)
    ratio = c * S ** ((1 - alpha) / beta) / (other_c * S ** ((1 - alpha) / other))
    yield S * sp.log(ratio).diff(S) - (1 - alpha) * (1 / beta - 1 / other)


@cor_4_3.for_all(alpha=alphas, beta=betas, other=betas, ridge=ridges, wobble=wobbles)
def the_log_ratio_has_that_slope(
    alpha: float, beta: float, other: float, ridge: float, wobble: float
) -> Scores:
    """The log ratio of two endless curves has the difference of their curve_exponents as slope."""
    early, late = (
        far_curve(alpha, beta, ridge, 0, wobble, at)[1]
        - far_curve(alpha, other, ridge, 0, 0, at)[1]
        for at in (400, 1600)
    )
    foretold = curve_exponent(alpha, other, ridge).exponent - curve_exponent(alpha, beta).exponent
    yield near((late - early) / 1200, foretold, 0.01)


@cor_4_3.for_all(
    d=st.integers(8, 32), alpha=st.floats(2, 4), beta=st.floats(0, 1), ridge=magnitudes(0.1, 1)
)
def the_curves_cross_where_foretold(d: int, alpha: float, beta: float, ridge: float) -> Scores:
    """On a family in which the steeper spectrum starts ahead and ends behind, crossing_sizes finds
    a crossing, and there the printed equations give both kernels the same error.
    """
    flat, steep, power = power_law(d, beta), power_law(d, beta + 1), power_law(d, alpha)
    sizes = crossing_sizes(flat, steep, power, ridge)
    yield holds(len(sizes) % 2 == 1)
    for size in sizes:
        one, other = (printed_curve(each, power, size, ridge).error for each in (flat, steep))
        yield close(one, other, 1e-8)


@cor_4_3.counterexample("conditional")
def finite_curves_end_parallel() -> Symbolic:
    """In dimension 4, with alpha = 2, the exponents at beta = 2 and 3 would have to differ so."""
    printed = (1 - 2) * (sp.Rational(1, 2) - sp.Rational(1, 3))
    return sp.Eq(finite_exponent(2, 3) - finite_exponent(2, 2), printed, evaluate=False)
