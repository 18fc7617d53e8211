"""Post-hoc manipulation of the principal axes and trace (Alg 1, Prop 5.1)."""

import numpy as np
import sympy as sp
from hypothesis import strategies as st
from numpy.random import Generator

from eigendecay.arrays import FloatArray
from eigendecay.theory.claims.checks import Scores, Steps, Symbolic, close, holds, near
from eigendecay.theory.claims.record import Claim
from eigendecay.theory.claims.strategies import frame, generators, magnitudes, spectra
from eigendecay.theory.pmp import pmp_gains, pmp_matrix, pmp_spectrum

exponents, base_ranks = st.floats(0, 4), st.integers(1, 9)

alg_1 = Claim(
    "alg-1",
    printed="The pseudocode builds the map of Prop 5.1's proof, which continues the spectrum from "
    "rank r as lambda_r (r/j)^beta.",
    corrected="It anchors on eig_vals[base_rank], which is lambda_(r+1), so its tail is lower by "
    "lambda_(r+1)/lambda_r. Anchor on eig_vals[base_rank - 1], and leave null modes alone.",
)


@alg_1.derivation("general")
def the_anchor_decides_idempotence() -> Steps:
    """The proof's map keeps its anchor, so a second pass changes nothing. The pseudocode lowers
    its own anchor by (r/(r + 1))^beta at each pass.
    """
    anchor, value, r, j, beta = sp.symbols("anchor value r j beta", positive=True)
    rescaled = value * (anchor / value * (r / j) ** beta)
    yield rescaled.subs(j, r) - anchor
    yield rescaled.subs(j, r + 1) / anchor - (r / (r + 1)) ** beta


@alg_1.for_all(eigenvalues=spectra(), beta=exponents, base_rank=base_ranks)
def the_gains_are_the_mended_pseudocode(
    eigenvalues: FloatArray, beta: float, base_rank: int
) -> Scores:
    """pmp_gains is the pseudocode with its anchor moved, run on the non-zero modes, and
    pmp_spectrum is sorted and unchanged by a second pass.
    """
    live = eigenvalues[eigenvalues > 0]
    harmonic, rescaled = 1 / np.arange(1, len(live) + 1), np.ones(len(live))
    if base_rank < len(live):
        ratio = live[base_rank - 1] / live[base_rank:]
        rescaled[base_rank:] = ratio * (base_rank * harmonic[base_rank:]) ** beta
    gains, spectrum = (f(eigenvalues, beta, base_rank) for f in (pmp_gains, pmp_spectrum))
    yield close(gains, np.pad(np.sqrt(rescaled), (0, len(eigenvalues) - len(live))))
    yield close(spectrum, eigenvalues * gains**2)
    yield close(pmp_spectrum(spectrum, beta, base_rank), spectrum)
    yield holds((np.diff(spectrum) <= 0).all())


@alg_1.counterexample("false")
def the_pseudocode_lowers_the_tail() -> Symbolic:
    """On (8, 4, 2, 1), with base rank 2 and beta = 1, the pseudocode's third eigenvalue would have
    to be the proof's.
    """
    eig_vals, base_rank = sp.Matrix([8, 4, 2, 1]), 2
    harmonic = [sp.Rational(1, i + 1) for i in range(4)]
    rescaled = eig_vals[base_rank] / eig_vals[2] * (base_rank * harmonic[2])
    proof = eig_vals[base_rank - 1] * sp.Rational(base_rank, 3)
    return sp.Eq(eig_vals[2] * rescaled, proof, evaluate=False)


prop_5_1 = Claim(
    "prop-5.1",
    printed="The PMP features have a power-law spectrum of exponent beta, and the same left and "
    "right singular vectors as before.",
    corrected="It holds for features of full rank, and otherwise on the non-zero modes, since no "
    "linear map restores rank. The law is exact from the base rank on.",
)


@prop_5_1.derivation("general")
def only_the_singular_values_change() -> Steps:
    """U D V' times V R V' is U (D R) V', whatever the shapes."""
    N, d = sp.symbols("N d", integer=True, positive=True)
    U = sp.MatrixSymbol("U", N, d)
    D, R, V = (sp.MatrixSymbol(name, d, d) for name in "DRV")
    yield (U * D * V.T * V * R * V.T).subs(V.T * V, sp.Identity(d)) - U * D * R * V.T


@prop_5_1.for_all(
    eigenvalues=spectra(decades=10),
    scale=magnitudes(1e-6, 1e6),
    beta=exponents,
    base_rank=base_ranks,
    rng=generators,
)
def the_features_follow_the_law(
    eigenvalues: FloatArray, scale: float, beta: float, base_rank: int, rng: Generator
) -> Scores:
    """Features times pmp_matrix keep their singular vectors, their rank and their first singular
    values, and the others fall with the slope beta.
    """
    d, rank = len(eigenvalues), int(np.count_nonzero(eigenvalues))
    left, right = frame(rng, d + 2, d), frame(rng, d, d)
    features = left * np.sqrt(scale * eigenvalues) @ right.T
    mapped = features @ pmp_matrix(scale * eigenvalues, right, beta, base_rank)
    core, head = left.T @ mapped @ right / np.sqrt(scale), min(base_rank, rank)
    values = np.linalg.svd(core, compute_uv=False)
    tolerance = 1e-13 * np.sqrt(eigenvalues[0] * eigenvalues[head - 1] / eigenvalues[rank - 1])
    yield near(core, np.diag(values), 10 * tolerance)
    yield near(values[:head], np.sqrt(eigenvalues[:head]), tolerance)
    levelled = values[head - 1 : rank] * (np.arange(head, rank + 1) / head) ** (beta / 2)
    yield near(levelled, levelled[0], 100 * tolerance)
    yield near(np.append(values[rank:], 0), 0, tolerance)


@prop_5_1.counterexample("conditional")
def no_map_restores_rank() -> Symbolic:
    """Two equal features, after any linear map, would have to have two positive eigenvalues, and
    so a positive determinant.
    """
    mapped = sp.Matrix([[1, 1], [-1, -1]]) * sp.Matrix(2, 2, sp.symbols("w:4"))
    return sp.Gt((mapped.T * mapped).det().expand(), 0, evaluate=False)
