"""The theory's solvers beside scipy's, and the checks of its statements."""

from functools import partial

import numpy as np
from hypothesis import given, settings
from hypothesis.extra.numpy import arrays
from hypothesis.strategies import floats
from scipy.optimize import brentq

from cases import OURS, case
from eigendecay import theory
from eigendecay.theory.claims import verify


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


@case("crossing_sizes", "peer", "{:,} modes", (48,), (3000,))
def crossing_sizes(d):
    first, second = theory.power_law(d, 1), theory.power_law(d, 2)

    def lead(sizes):
        return np.subtract(*(by_brentq(values, second, sizes, 1.0) for values in (first, second)))

    def peer():
        sizes = np.geomspace(1, 1e9 * d**2, 16 * int(np.log10(1e9 * d**2)))
        turns = np.flatnonzero(np.diff(lead(sizes) > 0))
        return [brentq(lambda S: lead([S])[0], *sizes[i : i + 2], rtol=1e-10) for i in turns]

    ours = partial(theory.crossing_sizes, first, second, second)
    np.testing.assert_allclose(ours(), peer(), rtol=1e-6)
    return {OURS: ours, "`brentq`": peer}


@case("verify", "floor", "prop-3.1, {} examples", (10,), (100,), threads_help=False)
def claims(examples):
    def draws():
        @settings(max_examples=examples, database=None, deadline=None, derandomize=True)
        @given(arrays(float, (8, 8), elements=floats(-1, 1)))
        def search(matrix):
            np.linalg.eigvalsh(matrix)

        search()

    return {OURS: lambda: list(verify("prop-3.1", examples=examples)), "one bare search": draws}
