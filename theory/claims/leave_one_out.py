"""The identities by which a task is estimated from one decomposition of a sample."""

import numpy as np
import sympy as sp
from hypothesis import strategies as st
from numpy.random import Generator

from eigendecay.arrays import FloatArray
from eigendecay.theory.claims.checks import Scores, Steps, close, near
from eigendecay.theory.claims.record import Claim
from eigendecay.theory.claims.strategies import frame, generators, magnitudes, spectra
from eigendecay.theory.leave_one_out import effective_ridge, leave_one_out

SAMPLES = {
    "values": st.integers(2, 8).flatmap(lambda rows: spectra(rows, decades=4)),
    "zeta": magnitudes(1e-5, 10),
    "rng": generators,
}

left_out = Claim(
    "leave-one-out",
    "A row's residual under the fit to the other rows is its residual under the fit to all, over "
    "1 - h, where h is its leverage.",
)
harmonic = Claim(
    "effective-ridge",
    "On n rows, ridge / (1 - df / n) is the harmonic mean of ridge + t over the rows, where t is a "
    "row's posterior variance given the others. Eq 18 gives all rows one t.",
)


def _bordered() -> tuple[sp.Matrix, sp.Symbol, sp.Matrix, sp.Expr]:
    """The inverse of a general 3 x 3 kernel plus a ridge, with row 0's weights and its t."""
    K = sp.Matrix(3, 3, lambda i, j: sp.Symbol(f"k{min(i, j)}{max(i, j)}"))
    ridge = sp.Symbol("ridge", positive=True)
    whole, others = (
        M.adjugate() / M.det() for M in (K + ridge * sp.eye(3), K[1:, 1:] + ridge * sp.eye(2))
    )
    weights = K[:1, 1:] * others
    return whole, ridge, weights, K[0, 0] - (weights * K[1:, :1])[0]


def _refitted(values: FloatArray, zeta: float, rng: Generator) -> tuple[FloatArray, ...]:
    """Modes with these eigenvalues, and by refitting, each row's weights and its t."""
    n, live = len(values), values[values > 0]
    modes = np.sqrt(n) * frame(rng, n, len(live))
    K, weights = modes * live @ modes.T, np.zeros((n, n))
    for i, rest in enumerate(~np.eye(n, dtype=bool)):
        shifted = K[np.ix_(rest, rest)] + n * zeta * np.eye(n - 1)
        weights[i, rest] = np.linalg.solve(shifted, K[rest, i])
    return live, modes, weights, K.diagonal() - (weights * K).sum(axis=1)


@left_out.derivation("fixed size")
def the_inverse_holds_every_refit() -> Steps:
    """A row of the inverse, over its diagonal entry, is minus the weights of the fit without it."""
    inverse, _, weights, _ = _bordered()
    for j in (1, 2):
        yield sp.cancel(inverse[0, j] / inverse[0, 0] + weights[j - 1])


@left_out.for_all(**SAMPLES)
def refitting_agrees(values: FloatArray, zeta: float, rng: Generator) -> Scores:
    """leave_one_out gives the errors, posterior variances and weights of one refit for each row."""
    live, modes, weights, t = _refitted(values, zeta, rng)
    Y = rng.standard_normal((len(values), 2))
    found = leave_one_out(live, modes, Y, np.array([zeta]))
    refits = (
        np.square(Y - weights @ Y).sum(axis=1),
        t / len(Y) / zeta,
        np.square(weights).sum(axis=1),
    )
    for ours, theirs in zip(found, refits, strict=True):
        yield near(ours[0], theirs, 1e-6 * (1 + theirs.max()))


@harmonic.derivation("fixed size")
def spare_leverage_is_the_ridges_share() -> Steps:
    """1 - h, which is the ridge times a diagonal entry of the inverse, is ridge / (ridge + t)."""
    inverse, ridge, _, t = _bordered()
    yield sp.cancel(inverse[0, 0] * (ridge + t) - 1)


@harmonic.for_all(**SAMPLES)
def the_harmonic_mean_agrees(values: FloatArray, zeta: float, rng: Generator) -> Scores:
    """effective_ridge gives that harmonic mean, over n."""
    (live, _, _, t), n = _refitted(values, zeta, rng), len(values)
    yield close(effective_ridge(live, n, np.array([zeta])), [1 / (1 / (n * zeta + t)).sum()], 1e-8)
