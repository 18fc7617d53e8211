"""A small Barlow Twins loss whitens the projector (Prop 3.1)."""

from typing import NamedTuple

import numpy as np
import sympy as sp
from hypothesis import strategies as st

from eigendecay.arrays import FloatArray
from eigendecay.theory.claims.checks import Scores, Steps, Symbolic, holds, near, require
from eigendecay.theory.claims.record import Claim
from eigendecay.theory.claims.strategies import correlations, equicorrelated, magnitudes, spectra
from eigendecay.theory.whitening import Views, barlow_loss, whitening_bound

rhos = magnitudes(1e-3, 1e2)

prop_3_1 = Claim(
    "prop-3.1",
    printed="If variances lie in [a, b] and the loss eps is at most rho a^2/b^2, the spectrum is "
    "white. Its proof puts it between sqrt(a^2 - b^2 eps/rho) and sqrt(b^2 + b^2 eps/rho).",
    corrected="With identical views it lies in [a(1 - s), b(1 + s)], where s^2 = (1 - 1/d) "
    "eps/rho, so it is white if eps/rho stays below a constant under 1. With independent views the "
    "top eigenvalue can reach about b sqrt(d eps), unless the features are averaged over views.",
)


@prop_3_1.derivation("general")
def zero_trace_limits_each_eigenvalue() -> Steps:
    """A matrix with zero trace and squared norm eps/rho has no eigenvalue larger than s."""
    x, y, rest, loss, rho = sp.symbols("x y rest loss rho", positive=True)  # rest = d - 1
    # The other eigenvalues sum to -x. Each square lies above its tangent at their mean.
    mean = -x / rest
    yield y**2 - (2 * mean * y - mean**2) - (y - mean) ** 2
    (largest,) = sp.solve(x**2 + 2 * mean * -x - rest * mean**2 - loss / rho, x)
    yield largest**2 - (1 - 1 / (rest + 1)) * loss / rho


@prop_3_1.derivation("general")
def the_two_parts_of_the_loss_share_the_shift() -> Steps:
    """Cauchy-Schwarz shares the loss between its two parts, and equal correlations attain it."""
    on, off, p, rho, rest, nu = sp.symbols("on off p rho rest nu", positive=True)
    loss, d = on**2 + rho * off**2, rest + 1
    for a, b in ((sp.sqrt(rest), 1), (sp.sqrt(p), sp.sqrt(1 - p))):  # upwards, then downwards
        gap = loss * (a**2 + b**2 / rho) - (a * on + b * off) ** 2
        yield gap - (rho * a * off - b * on) ** 2 / rho
    for c, shift, factor in (
        (nu / (rho * rest), rest * nu + nu / rho, rest / d * (1 / rho + rest)),
        (-nu / rho, nu + rest * nu / rho, 1 / d + rest / (d * rho)),
    ):
        yield shift**2 - factor * (d * nu**2 + rho * d * rest * c**2)


class Projector(NamedTuple):
    """One view has the correlation matrix ``shared + private``, and Eq 3's C is ``shared``."""

    shared: FloatArray
    private: FloatArray
    variances: FloatArray


@st.composite
def projectors(draw: st.DrawFn) -> Projector:
    d = draw(st.integers(2, 8))
    share = draw(st.floats(0, 1)) * draw(spectra(d, decades=2))
    shared, private = (np.sqrt(np.outer(v, v)) * draw(correlations(d)) for v in (1 - share, share))
    return Projector(shared, private, draw(spectra(d, decades=6, deficient=False))[::-1])


@prop_3_1.for_all(projector=projectors(), rho=rhos)
def the_bounds_hold(projector: Projector, rho: float) -> Scores:
    """whitening_bound holds every eigenvalue, for identical, independent and averaged views."""
    shared, private, variances = projector
    cases: dict[Views, tuple[FloatArray, FloatArray]] = {
        "identical": (shared + private, shared + private),
        "independent": (shared, shared + private),
        "averaged": (shared, shared),
    }
    for views, (C, correlation) in cases.items():
        eigenvalues = np.linalg.eigvalsh(correlation * np.sqrt(np.outer(variances, variances)))
        lower, upper = whitening_bound(barlow_loss(C, rho), rho, variances, views)
        ranked = np.sort(variances)[::-1]
        shift, slack = eigenvalues[::-1] - ranked, 1e-13 * ranked[0]
        yield near(shift.clip(min=0), 0, upper - ranked + slack)
        yield near(shift.clip(max=0), 0, ranked - lower + slack)


@prop_3_1.for_all(d=st.integers(2, 12), rho=rhos, size=st.floats(0, 1))
def the_bounds_are_attained(d: int, rho: float, size: float) -> Scores:
    """No constant of whitening_bound can be improved: valid covariances touch each bound."""

    def touch(C: FloatArray, correlation: FloatArray, views: Views, top: bool) -> Scores:
        eigenvalues = np.linalg.eigvalsh(correlation)
        lower, upper = whitening_bound(barlow_loss(C, rho), rho, np.ones(d), views)
        yield near(*((eigenvalues[-1], upper[0]) if top else (eigenvalues[0], lower[-1])), 1e-12)
        yield holds(np.linalg.eigvalsh([C, correlation - C]).min() > -1e-12)

    together, apart = equicorrelated(d, size), equicorrelated(d, -size / (d - 1))
    yield from touch(together, together, "identical", top=True)
    yield from touch(together, together, "averaged", top=True)
    yield from touch(apart, apart, "identical", top=False)
    nu = size / (1 + 1 / (rho * (d - 1)))
    yield from touch(together - nu, together, "independent", top=True)
    if rho <= 1:
        nu = size / (1 + (d - 1) / rho)
        C = apart - nu * equicorrelated(d, -1 / (d - 1))
        yield from touch(C, apart, "independent", top=False)
    else:
        C = np.diag([1 - size, *np.ones(d - 1)])
    yield from touch(C, C, "averaged", top=False)


@prop_3_1.counterexample("false")
def the_constants_miss_the_spectrum() -> Symbolic:
    """Two features of unit variance and correlation 1/2 meet the hypotheses with identical views,
    so their smaller eigenvalue would have to reach the proof's lower constant.
    """
    covariance = sp.Matrix([[2, 1], [1, 2]]) / 2
    loss_over_rho = (covariance - sp.eye(2)).norm() ** 2
    require(loss_over_rho < 1)
    return sp.Ge(min(covariance.eigenvals()), sp.sqrt(1 - loss_over_rho), evaluate=False)


@prop_3_1.counterexample("conditional")
def equality_lets_an_eigenvalue_vanish() -> Symbolic:
    """With unit variances and every correlation -1/sqrt(d(d - 1)), eps = rho is allowed, so the
    smallest eigenvalue would have to stay positive as d grows.
    """
    d = sp.Symbol("d", positive=True)
    correlation = -1 / sp.sqrt(d * (d - 1))
    require(d * (d - 1) * correlation**2 - 1)
    return sp.Gt(sp.limit(1 + (d - 1) * correlation, d, sp.oo), 0, evaluate=False)


@prop_3_1.counterexample("conditional")
def independent_views_hide_a_large_eigenvalue() -> Symbolic:
    """If a share 1/sqrt(4d) of each unit variance is one noise, drawn afresh for each view, the
    loss is 1/4, so the top eigenvalue would have to stay finite as d grows.
    """
    d = sp.Symbol("d", positive=True)
    share = 1 / sp.sqrt(4 * d)
    top = 1 + (d - 1) * share
    covariance = ((1 - share) * sp.eye(4) + share * sp.ones(4)).subs(d, 4)
    require(d * share**2 - sp.Rational(1, 4), max(covariance.eigenvals()) - top.subs(d, 4))
    return sp.Lt(sp.limit(top, d, sp.oo), sp.oo, evaluate=False)
