"""Predicted and observed learning curves beside scipy and scikit-learn, on one thread."""

import numpy as np
from scipy.optimize import brentq
from sklearn import config_context
from sklearn.linear_model import Ridge
from sklearn.model_selection import ShuffleSplit
from sklearn.model_selection import learning_curve as sklearn_curve
from threadpoolctl import threadpool_limits

from eigendecay.sim import observed_curve
from eigendecay.theory import learning_curve, power_law
from timing import race, report


def by_brentq(eigenvalues, power, sizes, ridge):
    def gap(kappa, S):
        return kappa - ridge - kappa * (eigenvalues / (kappa + S * eigenvalues)).sum()

    errors, top = [], ridge + eigenvalues.sum()
    for S in sizes:
        kappa = brentq(gap, ridge, top, args=(S,), xtol=1e-300, rtol=1e-11)
        left = kappa / (kappa + S * eigenvalues)
        errors.append(power @ left**2 / (1 - (1 - left) @ (1 - left) / S))
    return errors


def predicted(d, count, beta, ridge):
    task = power_law(d, beta), power_law(d, 2), np.geomspace(1, 1e5, count), ridge
    np.testing.assert_allclose(learning_curve(*task).error, by_brentq(*task), rtol=1e-8)
    seconds = race(
        {"eigendecay": lambda: learning_curve(*task), "brentq": lambda: by_brentq(*task)}, 15
    )
    report(f"predicted: d={d}, {count} sizes, beta={beta}, ridge={ridge}", seconds)


def observed(n, d, outputs, sizes, test_rows=2500, repeats=10):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n + test_rows, d)) * np.sqrt(power_law(d, 1))
    Y = X @ rng.normal(size=(d, outputs)) + rng.normal(size=(len(X), outputs))
    splits = [
        (train, np.arange(n, len(X)))
        for train, _ in ShuffleSplit(repeats, test_size=1, random_state=0).split(X[:n])
    ]

    def ours():
        return observed_curve(X[:n], Y[:n], X[n:], Y[n:], sizes, repeats=repeats).error

    def peer(dtype):
        ridge = Ridge(1.0, fit_intercept=False, solver="cholesky", copy_X=False)
        with config_context(assume_finite=True, skip_parameter_validation=True):
            scores = sklearn_curve(
                ridge,
                X.astype(dtype),
                Y.astype(dtype),
                train_sizes=sizes,
                cv=splits,
                scoring="neg_mean_squared_error",
            )[2]
        return -outputs * scores.mean(axis=1)

    np.testing.assert_allclose(ours(), peer("f4"), rtol=0.2)
    peers = {
        f"scikit-learn, {dtype}": lambda dtype=dtype: peer(dtype)
        for dtype in ("float64", "float32")
    }
    report(
        f"observed: {n} x {d}, {outputs} outputs, {len(sizes)} sizes",
        race({"eigendecay": ours} | peers, 2),
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        predicted(2048, 500, beta=1, ridge=1.0)
        predicted(2048, 500, beta=2, ridge=1e-3)
        predicted(64, 20, beta=1, ridge=1.0)
        predicted(20_000, 2000, beta=1.5, ridge=0.1)
        observed(5500, 512, 10, np.geomspace(10, 5000, 30).astype(int))
        observed(500, 64, 1, np.geomspace(10, 400, 10).astype(int), test_rows=200)
