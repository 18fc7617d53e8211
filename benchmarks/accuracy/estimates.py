"""How close is the accuracy that a fit reports to its accuracy on the pool's unlabelled rows?

The labels come in each of the ways of labelling.py. The baseline is the accuracy on the fit's
held-out labels. Errors are in points.
"""

import argparse

import numpy as np
from threadpoolctl import threadpool_limits

import labelling
from eigendecay import PMPClassifier, Pool
from protocol import Task

# Labels per class, on average.
WAYS = {
    labelling.random: 5,
    labelling.equal: 5,
    labelling.suggested: 5,
    labelling.doubtful: 10,
    labelling.fed_back: 40,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("files", nargs="+")
parser.add_argument("--draws", type=int, default=8)
parser.add_argument("--only", choices=[way.__name__ for way in WAYS])
args = parser.parse_args()


def trial(task, pool, way, seed):
    """The estimate's error, the baseline's, whether the interval covers, and whether it warns."""
    rows, y = way(task, pool, WAYS[way], seed)
    model = PMPClassifier().fit(task.pool[rows], y, pool)
    truth, found = (
        labelling.accuracy_on_the_rest(task, model.predict(task.pool), rows),
        model.selection_,
    )
    held_out = np.mean([label == answer for label, answer in found.outcomes])
    low, high = found.accuracy_interval
    return 100 * np.array(
        [found.accuracy - truth, held_out - truth, low <= truth <= high, found.too_neat]
    )


def report(name, way, results):
    bias, baseline, covers, warns = np.mean(results, axis=0)
    error, baseline_error, *_ = np.abs(results).mean(axis=0)
    print(
        f"| {name} | {way.__name__} | {bias:+.1f} | {error:.1f} | {covers:.0f}% | {warns:.0f}% "
        f"| {baseline:+.1f} | {baseline_error:.1f} |",
        flush=True,
    )


print("| File | Labels | Bias | Error | Coverage | Warns | Baseline's bias | Baseline's error |")
results = {way: [] for way in WAYS if args.only in (None, way.__name__)}
for path in args.files:
    task = Task.load(path)
    with threadpool_limits(1):
        pool = Pool(task.pool)
        for way in results:
            results[way] += [trial(task, pool, way, seed) for seed in range(args.draws)]
            report(task.name, way, results[way][-args.draws :])
for way, found in results.items():
    report("all", way, found)
