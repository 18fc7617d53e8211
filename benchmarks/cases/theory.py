"""The theory's functions, beside scipy or beside their formulas without any check on the input."""

from functools import partial

import numpy as np
from scipy.optimize import brentq

from cases import OURS, case
from eigendecay import theory

MODES = (48,), (100_000,)


def by_brentq(eigenvalues, power, sizes, ridge):
    def gap(kappa, S):
        return kappa - ridge - kappa * (eigenvalues / (kappa + S * eigenvalues)).sum()

    errors, top = [], ridge + eigenvalues.sum()
    for S in sizes:
        kappa = brentq(gap, ridge, top, args=(S,), xtol=1e-300, rtol=1e-11)
        left = kappa / (kappa + S * eigenvalues)
        errors.append(power @ left**2 / (1 - (1 - left) @ (1 - left) / S))
    return errors


@case("learning_curve", "peer", "{:,} modes, {} sizes", (48, 25), (3000, 400))
def learning_curve(d, count):
    task = theory.power_law(d, 1.3), theory.power_law(d, 2), np.geomspace(1, 1e5, count), 0.05
    np.testing.assert_allclose(theory.learning_curve(*task).error, by_brentq(*task), rtol=1e-8)
    return {OURS: partial(theory.learning_curve, *task), "`brentq`": partial(by_brentq, *task)}


@case("pmp_matrix", "floor", "{:,} modes", (48,), (1536,))
def pmp_matrix(d):
    vectors = np.random.default_rng(0).normal(size=(d, d))
    ours = partial(theory.pmp_matrix, theory.power_law(d, 1.3), vectors, 1.0)
    return {OURS: ours, "one product": lambda: vectors @ vectors.T}


def _ranks(values):
    return np.arange(1.0, len(values) + 1)


def _slope(values):
    ranks = _ranks(values)[9 : len(values) // 2]
    return np.polyfit(np.log(ranks), np.log(values[9 : len(values) // 2]), 1, w=ranks**-0.5)


def _entropy(values):
    shares = values / values.sum()
    return np.exp(-shares @ np.log(shares))


def _reshaped(values):
    return np.append(values[:10], values[9] * (10 / _ranks(values)[10:]) ** 1.5)


def _constants(values):
    levels = values * _ranks(values) ** 1.5
    return levels.min(), levels.max()


FORMULAS = {
    "power_law": (lambda v: theory.power_law(len(v), 1.5), lambda v: _ranks(v) ** -1.5),
    "fit_power_law": (theory.fit_power_law, _slope),
    "power_law_constants": (partial(theory.power_law_constants, beta=1.5), _constants),
    "nesum": (theory.nesum, lambda v: v.sum() / v.max()),
    "rankme": (theory.rankme, _entropy),
    "pmp_spectrum": (partial(theory.pmp_spectrum, beta=1.5), _reshaped),
    "pmp_gains": (partial(theory.pmp_gains, beta=1.5), lambda v: np.sqrt(_reshaped(v) / v)),
}


def formula(ours, bare, d):
    values = theory.power_law(d, 1.3)
    return {OURS: partial(ours, values), "the bare formula": partial(bare, values)}


for name, calls in FORMULAS.items():
    case(name, "floor", "{:,} modes", *MODES, threads_help=False)(partial(formula, *calls))
