"""Power laws, whitening and collapse, and NESum (Def 2.1, 2.2 and 4.1)."""

import numpy as np
import sympy as sp
from hypothesis import strategies as st
from numpy.random import Generator

from eigendecay.arrays import FloatArray
from eigendecay.theory.claims.checks import Scores, Steps, Symbolic, between, close, holds, near
from eigendecay.theory.claims.record import Claim
from eigendecay.theory.claims.strategies import frame, generators, magnitudes, matrices, spectra
from eigendecay.theory.spectrum import nesum, power_law, power_law_constants

exponents = st.floats(0, 6)

def_2_1 = Claim(
    "def-2.1",
    printed="A spectrum has exponent beta if a <= lambda_i i^beta <= b, with a and b of order 1.",
    corrected="This picks out one exponent only for a family of spectra, or with a cap on b/a: one "
    "positive spectrum meets it for every beta, at the price (b/a)(b'/a') >= d^|beta - beta'|.",
)


@def_2_1.derivation("general")
def two_exponents_cost_a_power_of_the_dimension() -> Steps:
    """The first and last eigenvalues alone force (b/a)(b'/a') >= d^(beta' - beta)."""
    first, last, d, beta, other = sp.symbols("first last d beta other", positive=True)
    yield first / (last * d**beta) * (last * d**other / first) - d ** (other - beta)


@def_2_1.for_all(eigenvalues=spectra(deficient=False), beta=exponents, other=exponents)
def constants_are_the_tightest(eigenvalues: FloatArray, beta: float, other: float) -> Scores:
    """power_law_constants meet the definition, touch the spectrum, and pay that price."""
    a, b = power_law_constants(eigenvalues, beta)
    yield close(max(a / rank**beta / value for rank, value in enumerate(eigenvalues, 1)), 1)
    yield close(min(b / rank**beta / value for rank, value in enumerate(eigenvalues, 1)), 1)
    other_a, other_b = power_law_constants(eigenvalues, other)
    price = b / a * other_b / other_a
    yield between(0, len(eigenvalues) ** abs(beta - other) / price, 1, 1e-10)


@def_2_1.counterexample("conditional")
def one_spectrum_has_two_exponents() -> Symbolic:
    """Of the exponents 0 and 1, only one would have to fit (1, 1/2), with a = 1/2 and b = 1."""
    half = sp.Rational(1, 2)
    fits = [beta for beta in (0, 1) if all(half <= i**beta / sp.Integer(i) <= 1 for i in (1, 2))]
    return sp.Eq(len(fits), 1, evaluate=False)


def_2_2 = Claim(
    "def-2.2",
    printed="Features are whitened at beta = 0 and collapsed at beta = infinity.",
    corrected="At beta = infinity the spectrum has rank one. That describes a constant encoder "
    "only if its features are left uncentred: their covariance is 0, which no a > 0 allows.",
)


@def_2_2.derivation("general")
def the_ends_are_flat_and_of_rank_one() -> Steps:
    """Every eigenvalue after the first tends to 0 with large beta, and to the first with small."""
    beta, beyond = sp.symbols("beta beyond", positive=True)
    law = sp.exp(-beta * beyond)  # i^-beta, where beyond = log i
    yield sp.limit(law, beta, sp.oo)
    yield law.subs(beta, 0) - 1


@def_2_2.for_all(d=st.integers(1, 12), scale=magnitudes(1e-6, 1e6), rng=generators)
def the_ends_are_white_and_constant_features(d: int, scale: float, rng: Generator) -> Scores:
    """power_law at 0 and infinity is the spectrum of whitened and of uncentred constant rows."""
    white, constant = frame(rng, 2 * d, d), np.tile(rng.standard_normal(d), (2 * d, 1))
    for beta, rows in ((0, scale * white), (np.inf, scale * constant)):
        eigenvalues = np.linalg.eigvalsh(rows.T @ rows)[::-1]
        yield near(power_law(d, beta), eigenvalues / eigenvalues[0], 1e-12)


@def_2_2.counterexample("conditional")
def a_constant_encoder_is_not_collapsed() -> Symbolic:
    """A constant encoder's top covariance eigenvalue would have to be positive."""
    rows = sp.ones(3, 1) * sp.Matrix([[1, 2]])
    centred = rows - sp.ones(3, 3) * rows / 3
    return sp.Gt(max((centred.T * centred).eigenvals()), 0, evaluate=False)


def_4_1 = Claim(
    "def-4.1",
    printed="NESum, the eigenvalues' sum over the largest, runs from 0 when collapsed to d when "
    "white, and falls as beta grows.",
    corrected="It is 0 for constant features and otherwise lies between 1 and the rank, so "
    "collapse as in Def 2.2 gives 1. It falls with beta along exact power laws.",
)


@def_4_1.derivation("general")
def each_term_falls_with_the_exponent() -> Steps:
    """Along an exact power law the first term is 1, and every other falls strictly with beta."""
    beta, beyond = sp.symbols("beta beyond", positive=True)
    yield sp.diff(sp.exp(-beta * beyond), beta) < 0  # i^-beta, where beyond = log i


@def_4_1.for_all(factor=matrices(), beta=exponents, step=magnitudes(1e-3, 1), d=st.integers(2, 99))
def nesum_is_the_stable_rank(factor: FloatArray, beta: float, step: float, d: int) -> Scores:
    """nesum is the features' stable rank, lies in [1, rank], and falls along exact power laws."""
    value = nesum(np.linalg.eigvalsh(factor.T @ factor).clip(0)[::-1])
    yield close(value, np.sum(factor**2) / np.linalg.norm(factor, 2) ** 2)
    yield between(1, value, np.linalg.matrix_rank(factor), 1e-10)
    yield holds(nesum(np.zeros(d)) == 0)
    yield holds(nesum(power_law(d, beta + step)) < nesum(power_law(d, beta)))


@def_4_1.counterexample("conditional")
def collapse_gives_one() -> Symbolic:
    """The collapsed spectrum of Def 2.2 would have to have NESum 0."""
    beta = sp.Symbol("beta", positive=True)
    return sp.Eq(sp.limit(sum(i**-beta for i in (1, 2, 3)), beta, sp.oo), 0, evaluate=False)


@def_4_1.counterexample("conditional")
def loose_power_laws_are_not_ordered() -> Symbolic:
    """With b/a = 4, (1, 1/4) has exponent 0, so its NESum would have to exceed that of (1, 1/2)."""
    white, decaying = ([sp.Integer(1), sp.Rational(1, n)] for n in (4, 2))
    return sp.Gt(sum(white) / max(white), sum(decaying) / max(decaying), evaluate=False)
