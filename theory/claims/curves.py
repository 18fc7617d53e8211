"""The learning curve of ridge regression (Eq 17-19)."""

from itertools import product

import numpy as np
import sympy as sp
from hypothesis import strategies as st
from numpy.random import Generator

from eigendecay.theory.claims.brute_force import gaussian_mode_errors, printed_curve
from eigendecay.theory.claims.checks import Scores, Steps, Symbolic, between, close, near
from eigendecay.theory.claims.record import Claim
from eigendecay.theory.claims.strategies import Task, generators, magnitudes, or_zero, tasks
from eigendecay.theory.curves import learning_curve

S, kappa, value, sigma2 = sp.symbols("S kappa lambda sigma2", positive=True)
learnt = S * value / (kappa + S * value)  # the share of a mode that is learnt; kappa = sigma^2 + t

eq_17 = Claim(
    "eq-17",
    printed="The error in mode i is about mu_i^2 (1 - L_i)^2/(1 - g), where L_i = S lambda_i/"
    "(sigma^2 + t + S lambda_i) and g is the sum of L_i^2/S.",
    corrected="Its sum E over the modes is a good approximation, but the error in mode i is about "
    "mu_i^2 (1 - L_i)^2 + L_i^2 (E + noise)/S: variance lands in the modes that are being fitted.",
)


@eq_17.derivation("general")
def the_resolvent_gives_each_modes_error() -> Steps:
    """Given the deterministic equivalent of the resolvent, its derivative in one mode's penalty is
    the corrected error, and the corrected and printed errors have the same sum.
    """
    power, bias, g, noise = sp.symbols("power bias g noise", positive=True)
    nudge = sp.Symbol("nudge")
    resolvent = 1 / (sigma2 + nudge * value + S * value * sigma2 / kappa)
    by_nudge, by_kappa = (resolvent.diff(x).subs(nudge, 0) for x in (nudge, kappa))
    # Summed over modes, these two give t's slope in kappa as g, and the bias's slope likewise.
    yield sigma2 * value * by_kappa - learnt**2 / S
    yield sigma2**2 * power / value * by_kappa - sigma2 * S / kappa**2 * power * (1 - learnt) ** 2
    kappa_by_nudge = sigma2 * value * by_nudge / (1 - g)
    from_target = (
        -(sigma2**2) * power / value * by_nudge - sigma2 * S / kappa**2 * bias * kappa_by_nudge
    )
    from_noise = noise * sigma2 * value * by_kappa / (1 - g)
    total = (bias + noise * g) / (1 - g)
    yield from_target + from_noise - (power * (1 - learnt) ** 2 + learnt**2 * (total + noise) / S)
    yield bias + g * (total + noise) - total


@eq_17.for_all(d=st.integers(2, 500), share=st.floats(0, 1), level=magnitudes(1e-6, 1e6))
def white_features_have_an_exact_answer(d: int, share: float, level: float) -> Scores:
    """On white Gaussian features with no ridge, learning_curve has the exact total error, and is
    within 1/(4d) of the exact error in the target's mode.
    """
    size = round(share * (d - 1))
    curve = learning_curve(np.full(d, level), np.eye(1, d)[0], [size], ridge=0.0)
    # The fit projects on a random subspace, and the squared length left over has a beta law.
    left = (d - size) / d
    yield close(curve.error, left)
    yield near(curve.mode_error[0, 0], left * (d - size + 2) / (d + 2), 0.25 / d)


@eq_17.for_all(
    beta=st.floats(0, 1),
    size=st.integers(16, 64),
    ridge=magnitudes(0.5, 5),
    noise=or_zero(magnitudes(1e-2, 1)),
    rng=generators,
)
def regression_agrees(beta: float, size: int, ridge: float, noise: float, rng: Generator) -> Scores:
    """Simulated ridge regression on 24 Gaussian features is within 15% and five standard errors of
    learning_curve, in the modes that hold the target and in those where Eq 17 puts no error.
    """
    eigenvalues, groups = np.arange(1.0, 25) ** -beta / 4, np.tile(np.eye(2), (12, 1))
    power, rows = eigenvalues * groups[:, 0], rng.standard_normal((49, size, 24))
    trials = gaussian_mode_errors(eigenvalues, power, rows, ridge, noise) @ groups
    foretold = learning_curve(eigenvalues, power, [size], ridge, noise).mode_error[0] @ groups
    standard_error = trials.std(axis=0, ddof=1) / np.sqrt(len(trials))
    yield near(trials.mean(axis=0), foretold, 0.15 * foretold + 5 * standard_error)


@eq_17.counterexample("false")
def error_leaks_into_an_empty_mode() -> Symbolic:
    """With two fair signs as features, the first as target, one row and a ridge of 1, the error in
    the second mode would have to be 0, as the target has no power there.
    """
    rows = [sp.Matrix(signs) for signs in product((-1, 1), repeat=2)]
    fits = [(x * x.T + sp.eye(2)).solve(x * x[0]) for x in rows]
    return sp.Eq(sum(weights[1] ** 2 for weights in fits) / len(fits), 0, evaluate=False)


@eq_17.counterexample("false")
def the_leak_does_not_vanish_with_size() -> Symbolic:
    """With d white Gaussian features, S = d/2 and no ridge, the error outside the target's mode
    would have to vanish as d grows. The total is 1/2.
    """
    d = sp.Symbol("d", positive=True)
    # It is the mean of q (1 - q), where the squared length q left over has the law Beta(d/4, d/4).
    leak = sp.beta(d / 4 + 1, d / 4 + 1) / sp.beta(d / 4, d / 4)
    return sp.Eq(sp.limit(sp.gammasimp(leak.rewrite(sp.gamma)), d, sp.oo), 0, evaluate=False)


eq_18 = Claim(
    "eq-18",
    also=("eq-19",),
    printed="t and gamma solve implicit equations, are at most the sums of lambda_i and "
    "lambda_i^2, and vanish as S grows, gamma as fast as S^-2.",
    corrected="As printed. With no ridge t = 0 is a root too, and for S < d the other is meant.",
)


@eq_18.derivation("general")
def there_is_one_root_within_the_bounds() -> Steps:
    """Each term rises and is concave in t, so there is one positive root, and is below both
    lambda_i and (sigma^2 + t)/S.
    """
    term = 1 / (1 / value + S / kappa)
    for positive in (term.diff(kappa), -term.diff(kappa, 2), value - term, kappa / S - term):
        yield sp.factor(positive) > 0


@eq_18.for_all(
    task=tasks(),
    size=or_zero(magnitudes(1, 1e9)),
    others=st.sampled_from([0, 40]),
    ridge=or_zero(magnitudes(1e-9, 1e3)),
)
def the_solver_finds_the_root(task: Task, size: float, others: int, ridge: float) -> Scores:
    """learning_curve gives the t, gamma and total error that bracketing the printed equations
    gives, within the printed bounds, for a size alone or among many others.
    """
    eigenvalues = task.eigenvalues
    rows = round(size) if ridge else round(size) % int(np.count_nonzero(eigenvalues))
    curve = learning_curve(*task, [rows, *np.geomspace(1, 1 + size, others)], ridge)
    t, gamma, printed = curve.t[0], curve.gamma[0], printed_curve(*task, rows, ridge)
    yield close([t, gamma, curve.error[0]], printed[:3], 1e-11 * printed.conditioning)
    yield between(0, t / eigenvalues.sum(), 1, 1e-12)
    yield between(0, gamma / np.sum(eigenvalues**2), 1, 1e-12)
    yield between(0, gamma * (rows / (ridge + t)) ** 2, len(eigenvalues), 1e-10)
