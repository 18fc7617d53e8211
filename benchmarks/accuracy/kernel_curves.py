"""From 2,000 rows, how close is `Task.from_kernel` to kernel ridge regression on fresh rows?

Each file is an .npz of at least 8,000 rows, with `X` and `y` or with `X_train` and `y_train`. Rows
are used as given, and targets are centred one-hot labels. Fits take subsets of 6,000 rows and are
scored on 2,000 others. The task is estimated twice: from 2,000 of the training rows, so that the
test rows are fresh, and from the test rows, which takes the luck of the sample out of the gap.
"""

import argparse
from pathlib import Path

import numpy as np

from eigendecay.estimators.comparison.kernels import resolved
from eigendecay.estimators.task import Task
from eigendecay.sim.ridge_path import dual_weights
from eigendecay.theory import linear_kernel

SAMPLE, TRAINING = 2000, 6000
SIZES = np.array([10, 30, 100, 200, 400, 700, 1000, 2000, TRAINING])
SUBSETS = {TRAINING: 1, 2000: 3, 700: 8, 100: 60}  # disjoint ones, each for all smaller sizes too
RIDGES = 0.01, 1.0  # of the kernel's mean diagonal


def load(path, seed):
    with np.load(path) as file:
        X, y = (file[key if key in file else f"{key}_train"] for key in "Xy")
    rows = np.random.default_rng(seed).permutation(len(X))[: TRAINING + SAMPLE]
    Y = (y[rows, None] == np.unique(y)).astype(float)
    return X[rows].reshape(len(rows), -1).astype(float), Y - Y.mean(axis=0)


def observed(K, Y, ridge):
    trials = [[] for _ in SIZES]
    for largest, count in SUBSETS.items():
        for start in range(0, count * largest, largest):
            rows = slice(start, start + largest)
            duals = dual_weights(K[rows, rows].copy().T, Y[rows], SIZES[largest >= SIZES], ridge)
            for found, weights in zip(trials, duals, strict=False):
                misses = K[TRAINING:, rows] @ weights.T - Y[TRAINING:]
                found.append(np.square(misses).sum() / SAMPLE)
    return np.array([np.mean(found) for found in trials])


def gaps(X, Y, function):
    """The worst gap up to 2,000 rows and that at 6,000, for each of the two samples."""
    K, test = function(X, X[:TRAINING]), slice(TRAINING, None)
    ridges = np.multiply(RIDGES, K.diagonal().mean())
    truth = np.array([observed(K, Y, ridge) for ridge in ridges])
    for sample in ((K[:SAMPLE, :SAMPLE], Y[:SAMPLE]), (function(X[test], X[test]), Y[test])):
        task = Task.from_kernel(*sample)
        found = np.array([task.error(SIZES, ridge) for ridge in ridges]) / truth - 1
        yield from (max(part.flat, key=abs) for part in (found[:, :-1], found[:, -1]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--kernels", nargs="+", default=["linear", "rbf", "laplace", "ntk", "nngp"])
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    print("| File | Kernel | Fresh rows, to 2,000 | At 6,000 | Same rows, to 2,000 | At 6,000 |")
    for path in args.files:
        X, Y = load(path, args.seed)
        distance = np.sqrt(2 * X.var(axis=0).sum())
        for name in args.kernels:
            function = linear_kernel if name == "linear" else resolved(name, distance).function
            cells = [path.stem, name, *(f"{gap:+.1%}" for gap in gaps(X, Y, function))]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
