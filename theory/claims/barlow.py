"""The Barlow Twins loss and its cross-correlation (Eq 2, Eq 3, Remark A.1)."""

from itertools import product

import numpy as np
import sympy as sp
from hypothesis import strategies as st
from numpy.random import Generator

from eigendecay.arrays import FloatArray
from eigendecay.theory.claims.checks import Scores, Steps, Symbolic, between, close, near
from eigendecay.theory.claims.record import Claim
from eigendecay.theory.claims.strategies import generators, magnitudes, matrices, or_zero
from eigendecay.theory.whitening import barlow_loss, cross_correlation

eq_2 = Claim(
    "eq-2",
    printed="The loss is the sum of (1 - C_ii)^2, plus rho times the squares off the diagonal.",
    corrected="As printed. It lies between min(1, rho) and max(1, rho) times |C - I|^2, so it is 0 "
    "only at C = I.",
)


@eq_2.derivation("fixed size")
def the_loss_is_a_weighted_distance() -> Steps:
    """At d = 3 the loss is rho |C - I|^2 plus (1 - rho) times its diagonal part."""
    rho, gap = sp.Symbol("rho"), sp.Matrix(sp.MatrixSymbol("C", 3, 3)) - sp.eye(3)
    on = sum(gap[i, i] ** 2 for i in range(3))
    off = sum(gap[i, j] ** 2 for i, j in product(range(3), repeat=2) if i != j)
    yield on + rho * off - (rho * (gap.T * gap).trace() + (1 - rho) * on)


@eq_2.for_all(gap=st.integers(1, 6).flatmap(lambda d: matrices(d, d)), rho=magnitudes(1e-4, 1e2))
def the_loss_is_the_double_sum(gap: FloatArray, rho: float) -> Scores:
    """barlow_loss equals the printed double sum, and lies between those two multiples."""
    C, ranks = np.eye(len(gap)) - gap, range(len(gap))
    printed = sum(
        (1 - C[i, i]) ** 2 + rho * sum(C[i, j] ** 2 for j in ranks if j != i) for i in ranks
    )
    loss, distance = barlow_loss(C, rho), np.sum(gap**2)
    yield close(loss, printed)
    yield between(min(1, rho), loss / distance, max(1, rho), 1e-6)


eq_3 = Claim(
    "eq-3",
    printed="C_ij is the covariance across two views, divided by the product of the two variances.",
    corrected="Divide by the square root of that product, as the paper's next sentence does. The "
    "root may have been lost only in the text available to us.",
)


@eq_3.derivation("general")
def only_the_root_removes_the_scale() -> Steps:
    """Dividing by the variances to the power p is blind to the features' scale only at p = 1/2."""
    covariance, one, other, scale = sp.symbols("covariance one other scale", positive=True)
    p = sp.Symbol("p", real=True)
    scaled = scale**2 * covariance / (scale**2 * one * scale**2 * other) ** p
    (power,) = sp.solve(sp.diff(scaled, scale).subs(scale, 1), p)
    yield power - sp.Rational(1, 2)


@eq_3.for_all(signal=matrices(8), blur=or_zero(magnitudes(1e-6, 1)), rng=generators)
def it_is_a_correlation(signal: FloatArray, blur: float, rng: Generator) -> Scores:
    """cross_correlation agrees with numpy's Pearson correlation, however features are rescaled."""
    d = signal.shape[1]
    first, second = signal + blur * rng.standard_normal((2, *signal.shape))
    rescaled = [view * 10 ** rng.uniform(-6, 6, d) for view in (first, second)]
    yield near(cross_correlation(*rescaled), np.corrcoef(first.T, second.T)[:d, d:], 1e-10)


@eq_3.counterexample("false")
def an_invariant_feature_is_not_fully_correlated() -> Symbolic:
    """A feature that is +2 or -2, the same in both views, would have to have C_11 = 1."""
    feature = sp.Matrix([2, -2])
    variance = feature.dot(feature) / 2
    return sp.Eq(variance / (variance * variance), 1, evaluate=False)


remark_a_1 = Claim(
    "remark-a.1",
    printed="With many views stacked, the correlation matrix of the stacked features tends to C.",
    corrected="That matrix pairs each view with itself, so it tends to the single-view "
    "correlation. C is the covariance of the view-averaged features over the single-view "
    "deviations.",
)


@remark_a_1.derivation("general")
def independent_views_factorise() -> Steps:
    """The mean over all pairs of K views is the product of the means over views."""
    i, j, K = sp.symbols("i j K", integer=True, positive=True)
    one, other = sp.IndexedBase("one"), sp.IndexedBase("other")
    pairs = sp.factor_terms(sp.Sum(one[i] * other[j], (i, 1, K)))
    pairs = sp.factor_terms(sp.Sum(pairs, (j, 1, K)))
    yield pairs - sp.Sum(one[i], (i, 1, K)) * sp.Sum(other[j], (j, 1, K))


@remark_a_1.for_all(
    signal=matrices(6), views=st.integers(1, 4), blur=magnitudes(1e-6, 10), rng=generators
)
def views_average_out(signal: FloatArray, views: int, blur: float, rng: Generator) -> Scores:
    """cross_correlation over every pair of views is that covariance of the view averages."""
    d = signal.shape[1]
    table = signal + blur * rng.standard_normal((views, *signal.shape))
    first, second = np.repeat(table, views, axis=0), np.tile(table, (views, 1, 1))
    averages = (table.mean(axis=0) - table.mean(axis=(0, 1))) / table.std(axis=(0, 1))
    C = cross_correlation(first.reshape(-1, d), second.reshape(-1, d))
    yield near(C, averages.T @ averages / len(averages), 1e-10)


@remark_a_1.counterexample("false")
def shared_noise_correlates_a_view_with_itself() -> Symbolic:
    """For z = x + xi (1, 1), with fair signs x_1, x_2 and a fresh sign xi in each view, the stacked
    correlation of the two features would have to equal C_12.
    """
    cases = list(product((-1, 1), repeat=4))
    first = sp.Matrix([[a + xi, b + xi] for a, b, xi, _ in cases])
    second = sp.Matrix([[a + xi, b + xi] for a, b, _, xi in cases])
    stacked, across = first.T * first, first.T * second
    return sp.Eq(stacked[0, 1] / stacked[0, 0], across[0, 1] / stacked[0, 0], evaluate=False)
