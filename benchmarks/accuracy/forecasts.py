"""How close does a forecast from a few labels per class come to what PMPClassifier reaches?

The baseline is an inverse power law through the same classifier's cross-validated accuracy on
subsets of the same labels, with a ceiling fitted or not, whichever does better on the file.
"""

import argparse

import numpy as np
from scipy.optimize import least_squares
from threadpoolctl import threadpool_limits

from eigendecay import PMPClassifier, Pool, forecast
from protocol import Task

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("files", nargs="+")
parser.add_argument("--have", type=int, default=5, help="labels per class at hand")
parser.add_argument("--want", type=int, nargs="+", default=[10, 20, 50])
parser.add_argument("--baseline", action=argparse.BooleanOptionalAction, default=True)
args = parser.parse_args()


def score(task, pool, rows, X, y):
    return PMPClassifier().fit(task.pool[rows], task.pool_labels[rows], pool).score(X, y)


def power_laws(task, pool, rows, sizes):
    """Each class's labels take turns as the training ones, 1 to have - 1 at a time."""
    labels = task.pool_labels[rows]
    place = np.concatenate([np.arange(count) for count in np.unique(labels, return_counts=True)[1]])
    seen, errors = np.arange(1, args.have), []
    for k in seen:
        masks = [(place + turn) % args.have < k for turn in range(args.have)]
        scores = [score(task, pool, rows[m], task.pool[rows[~m]], labels[~m]) for m in masks]
        errors.append(1 - np.mean(scores))
    per_class = sizes / len(set(labels))
    for most in (1e-9, 1.0):
        a, b, floor = least_squares(
            lambda p: p[0] * seen ** -p[1] + p[2] - errors, [0.5, 0.3, 0], bounds=(0, [1, 3, most])
        ).x
        yield 1 - floor - a * per_class**-b


print("| File | Reached | Bias | Error | Power law's error | Coverage | Error at each size |")
for path in args.files:
    task = Task.load(path)
    classes = len(set(task.pool_labels))
    with threadpool_limits(1):
        pool = Pool(task.pool)
        sizes = np.array([len(task.draw(k, 0)) for k in args.want])
        repeats = range(1000, 1000 + max(3, 100 // classes))
        truth = np.array(
            [
                [
                    score(task, pool, task.draw(k, seed), task.test, task.test_labels)
                    for k in args.want
                ]
                for seed in repeats
            ]
        ).mean(axis=0)
        draws = [task.draw(args.have, seed) for seed in range(max(10, 300 // classes))]
        found = [forecast(task.pool[rows], task.pool_labels[rows], sizes, pool) for rows in draws]
        laws = [list(power_laws(task, pool, rows, sizes)) for rows in draws if args.baseline]
    misses = 100 * (np.array([f.accuracy for f in found]) - truth)
    baseline = 100 * np.abs(laws - truth)[..., -1].mean(axis=0).min() if laws else np.nan
    covered = np.mean([f.low[-1] <= truth[-1] <= f.high[-1] for f in found])
    print(
        f"| {task.name} | {truth[-1]:.1%} | {misses[:, -1].mean():+.1f} "
        f"| {np.abs(misses[:, -1]).mean():.1f} | {baseline:.1f} | {covered:.0%} "
        f"| {np.abs(misses).mean(axis=0).round(1)} |",
        flush=True,
    )
