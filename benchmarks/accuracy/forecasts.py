"""How close does a forecast from a few labels per class come to what PMPClassifier reaches?

The baseline is an inverse power law through the same classifier's cross-validated accuracy on
subsets of the same labels, with a ceiling fitted or not, whichever does better on the file. It
needs equal labels per class.
"""

import argparse

import numpy as np
from scipy.optimize import least_squares
from threadpoolctl import threadpool_limits

import labelling
from eigendecay import PMPClassifier, Pool, forecast
from protocol import Task

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("files", nargs="+")
parser.add_argument("--have", type=int, default=5, help="labels per class at hand")
parser.add_argument("--want", type=int, nargs="+", default=[10, 20, 50])
parser.add_argument("--baseline", action=argparse.BooleanOptionalAction, default=True)
parser.add_argument("--at-hand", choices=["equal", "random", "suggested"], default="equal")
parser.add_argument("--suggested", action="store_true", help="the labels to come are suggested")
parser.add_argument("--propagate", action="store_true")
parser.add_argument("--draws", type=int, default=20)
parser.add_argument("--repeats", type=int, default=3, help="draws of the labels to come")
args = parser.parse_args()


def score(task, pool, rows, X, y):
    model = PMPClassifier(propagate=args.propagate)
    return model.fit(task.pool[rows], task.pool_labels[rows], pool).score(X, y)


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


def reached(task, pool, k, seed):
    rows, _ = (labelling.suggested if args.suggested else labelling.equal)(task, pool, k, seed)
    return len(rows), score(task, pool, rows, task.test, task.test_labels)


print("| File | Reached | Bias | Error | Power law's error | Coverage | Error at each size |")
options = {"propagate": args.propagate, "suggested": args.suggested}
for path in args.files:
    task = Task.load(path)
    with threadpool_limits(1):
        pool, seeds = Pool(task.pool), range(1000, 1000 + args.repeats)
        ends = [[reached(task, pool, k, seed) for k in args.want] for seed in seeds]
        sizes, truth = np.mean(ends, axis=0).T
        label = getattr(labelling, args.at_hand)
        draws = [label(task, pool, args.have, seed) for seed in range(args.draws)]
        found = [forecast(task.pool[rows], y, sizes, pool, **options) for rows, y in draws]
        compared = draws if args.baseline and args.at_hand == "equal" else []
        laws = [list(power_laws(task, pool, rows, sizes)) for rows, _ in compared]
    misses = 100 * (np.array([f.accuracy for f in found]) - truth)
    baseline = 100 * np.abs(laws - truth)[..., -1].mean(axis=0).min() if laws else np.nan
    covered = np.mean([f.low[-1] <= truth[-1] <= f.high[-1] for f in found])
    print(
        f"| {task.name} | {truth[-1]:.1%} | {misses[:, -1].mean():+.1f} "
        f"| {np.abs(misses[:, -1]).mean():.1f} | {baseline:.1f} | {covered:.0%} "
        f"| {np.abs(misses).mean(axis=0).round(1)} |",
        flush=True,
    )
