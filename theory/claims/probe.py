"""The linear probe and its kernel (Eq 1, 4, 5 and 16)."""

import numpy as np
import sympy as sp
from hypothesis import strategies as st
from numpy.random import Generator

from eigendecay.arrays import FloatArray
from eigendecay.theory.claims.checks import Scores, Steps, Symbolic, near
from eigendecay.theory.claims.record import Claim
from eigendecay.theory.claims.strategies import generators, magnitudes, matrices
from eigendecay.theory.probe import kernel_modes, mode_errors, weight_decay

S, d, C = sp.symbols("S d C", integer=True, positive=True)
H = sp.MatrixSymbol("H", S, d)

eq_1 = Claim(
    "eq-1",
    printed="The probe minimises the summed loss plus sigma^2 |W|^2, a weight decay of sigma^2/S. "
    "With squared error it is the kernel predictor with K + sigma^2 I.",
    corrected="As printed. In torch's convention weight_decay is 2 sigma^2/S, and 2 sigma^2/(S C) "
    "if the loss averages over C outputs too.",
)


@eq_1.derivation("general")
def the_kernel_predictor_is_stationary() -> Steps:
    """The gradient vanishes at W = H'A, where (K + sigma^2 I) A = Y, whatever the shapes."""
    ridge = sp.Symbol("ridge", positive=True)
    W, A, Y = sp.MatrixSymbol("W", d, C), sp.MatrixSymbol("A", S, C), sp.MatrixSymbol("Y", S, C)
    gradient = sp.Trace((H * W - Y).T * (H * W - Y)).diff(W) + ridge * sp.Trace(W.T * W).diff(W)
    yield gradient.xreplace({W: H.T * A, Y: H * H.T * A + ridge * A})


@eq_1.for_all(
    features=matrices(), ridge=magnitudes(1e-4, 1e2), outputs=st.integers(1, 4), rng=generators
)
def descent_rests_at_the_kernel_predictor(
    features: FloatArray, ridge: float, outputs: int, rng: Generator
) -> Scores:
    """Descent on the mean squared error, with weight_decay, rests at the kernel predictor."""
    size = len(features)
    labels = rng.standard_normal((size, outputs))
    weights = features.T @ np.linalg.solve(features @ features.T + ridge * np.eye(size), labels)
    gradient = 2 * features.T @ (features @ weights - labels) / labels.size
    yield near(gradient, -weight_decay(ridge, size, outputs) * weights, 1e-13 * (1 + 1 / ridge))


eq_4 = Claim(
    "eq-4",
    also=("eq-5",),
    printed="The kernel <h(x), h(x')> has the eigenvalues of the features' covariance, and the "
    "target is expanded in its eigenfunctions.",
    corrected="They are the eigenvalues of the uncentred second moment, so the features must be "
    "centred for the two to agree.",
)


@eq_4.derivation("general")
def the_kernel_and_the_second_moment_share_eigenvalues() -> Steps:
    """H carries each eigenvector of H'H to one of the kernel HH', with the same eigenvalue."""
    v, value = sp.MatrixSymbol("v", d, 1), sp.Symbol("value")
    yield (H * H.T * (H * v) - value * (H * v)) - H * (H.T * H * v - value * v)


@eq_4.for_all(features=matrices(), mean=st.floats(-3, 3))
def the_modes_solve_the_integral_equation(features: FloatArray, mean: float) -> Scores:
    """kernel_modes gives the eigenvalues and eigenfunctions of the Gram matrix, at any mean."""
    rows = features + mean
    kernel = rows @ rows.T / len(rows)
    eigenvalues, axes = kernel_modes(rows)
    yield near(eigenvalues, np.linalg.eigvalsh(kernel)[::-1][: len(eigenvalues)], 1e-11)
    yield near(kernel @ rows @ axes, rows @ axes * eigenvalues, 1e-10)


@eq_4.counterexample("conditional")
def a_mean_moves_the_top_eigenvalue() -> Symbolic:
    """A feature that is 1 or 3 would have to give the kernel its variance as eigenvalue."""
    rows = sp.Matrix([1, 3])
    variance = sum((value - sum(rows) / 2) ** 2 for value in rows) / 2
    return sp.Eq(max((rows * rows.T / 2).eigenvals()), variance, evaluate=False)


eq_16 = Claim(
    "eq-16",
    printed="The error is the sum of the errors in the kernel's modes.",
    corrected="As printed, for every predictor that is linear in the features.",
)


@eq_16.derivation("general")
def orthonormal_modes_split_the_square() -> Steps:
    """Parseval's identity: with orthonormal modes the mean square is the sum of the squares."""
    modes, error = sp.MatrixSymbol("Psi", S, d), sp.MatrixSymbol("e", d, 1)
    square = ((modes * error).T * (modes * error)).doit()
    yield square.subs(modes.T * modes, S * sp.Identity(d)) - S * error.T * error


@eq_16.for_all(features=matrices(), rng=generators)
def the_modes_add_up(features: FloatArray, rng: Generator) -> Scores:
    """mode_errors adds up to the mean squared error over the rows."""
    error = rng.standard_normal(features.shape[1])
    yield near(mode_errors(features, error).sum(), np.mean((features @ error) ** 2), 1e-12)
