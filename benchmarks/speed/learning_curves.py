"""How fast are predicted and observed learning curves, beside scipy and scikit-learn?"""

from functools import partial

import numpy as np
from scipy.optimize import brentq
from sklearn import config_context, model_selection
from sklearn.linear_model import Ridge

from eigendecay import compare_curves
from eigendecay.theory import learning_curve, pmp_gains, power_law
from spectrum import pca
from synthetic import CLASSES, clusters
from timing import Comparison, print_comparisons

REPEATS = 8


def spread(largest, count):
    return np.geomspace(10, largest, count).round().astype(int)


def brentq_curve(eigenvalues, power, sizes, ridge):
    """The theory's implicit equation, solved for one size after another."""

    def gap(kappa, S):
        return kappa - ridge - kappa * (eigenvalues / (kappa + S * eigenvalues)).sum()

    errors, top = [], ridge + eigenvalues.sum()
    for S in sizes:
        kappa = brentq(gap, ridge, top, args=(S,), xtol=1e-300, rtol=1e-11)
        left = kappa / (kappa + S * eigenvalues)
        errors.append(power @ left**2 / (1 - (1 - left) @ (1 - left) / S))
    return errors


def sklearn_curve(X, Y, training, sizes):
    """In float32, with its checks off. It scores its training rows too, which it cannot skip."""
    rng, test = np.random.default_rng(0), np.arange(training, len(X))
    with config_context(assume_finite=True, skip_parameter_validation=True):
        model_selection.learning_curve(
            Ridge(1.0, fit_intercept=False, solver="cholesky", copy_X=False),
            X.astype(np.float32),
            Y.astype(np.float32),
            train_sizes=sizes,
            cv=[(rng.permutation(training), test) for _ in range(REPEATS)],
            scoring="neg_mean_squared_error",
        )


def sklearn_comparison(X, y):
    """What `compare_curves` observes: four folds, each with plain features and three exponents."""
    apart, half = len(X) // 4, len(X) // 2
    for fold in range(4):
        rows, Y = (np.roll(a, fold * len(X) // 4, axis=0) for a in (X, np.eye(CLASSES)[y]))
        model = pca(rows[:apart])
        components, values = model.transform(rows[apart:]), model[-1].explained_variance_
        shaped = (components * pmp_gains(values, beta) for beta in (0, 1, 2))
        for Z in (model[0].transform(rows[apart:]), *shaped):
            sklearn_curve(Z, Y[apart:], half, spread(half, 12))


def predicted(modes, count):
    task = power_law(modes, 1.3), power_law(modes, 2), np.geomspace(1, 1e5, count), 0.05
    ours, peer = (partial(solve, *task) for solve in (learning_curve, brentq_curve))
    given = f"{modes:,} modes, {count} sizes"
    return Comparison("theory.learning_curve", given, ours, {"`brentq`": peer})


def both(rows, features):
    data = clusters(rows, features)
    ours, peer = (partial(compare, *data) for compare in (compare_curves, sklearn_comparison))
    given = f"{rows:,} x {features:,}"
    return Comparison("compare_curves", given, ours, {"`learning_curve`": peer}, threads_help=False)


if __name__ == "__main__":
    print_comparisons([both(6000, 512), predicted(3000, 400)])
