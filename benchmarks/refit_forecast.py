"""Which values would the constants of the accuracy estimate and the forecast take on these files?

python benchmarks/refit_forecast.py EMBEDDINGS.npz... [--tasks 5] [--cache FOLDER]

Each file gives itself and some variants as tasks. The script prints the constants, and then the
errors on each data set when it is left out of the fit. A file's data set is its name up to the
first hyphen. Only validation rows are scored: the files' test rows are never read.
"""

import argparse
import sys
import warnings
import zlib
from dataclasses import replace
from itertools import product
from pathlib import Path

import joblib
import numpy as np
from scipy.special import ndtri

sys.path.insert(0, str(Path(__file__).parent / "accuracy"))

from eigendecay.estimators import constants
from eigendecay.estimators.classifier.pool_accuracy import COVERAGE, REACH
from eigendecay.theory.separation import accuracy_at, separation_at
from protocol import Task
from trials import trials
from variants import variant

FITTED = [
    *(
        "ACCURACY_WEIGHTS",
        "ROW_DOUBT",
        "CLASS_DOUBT",
        "UNLIKE_DOUBT",
        "USUAL_WEIGHTS",
        "MOST_NEATNESS",
    ),
    *("FED_BACK_WEIGHTS", "GAIN", "GAIN_WEIGHTS", "TYPICAL_WORTH", "SUGGESTED_WORTH"),
    "GAIN_DOUBT",
]
FALSE_ALARMS = 0.002
BIAS_WEIGHT = 10  # How much more a file's mean error counts than its scatter.


def measured(path, turn):
    task = Task.load(path, validation=True)
    rng = np.random.default_rng([zlib.crc32(task.name.encode()), turn])
    with warnings.catch_warnings(action="ignore"):
        return list(trials(variant(task, rng) if turn else task, turn, rng))


def regress(terms, targets, weights, groups=None):
    """Weighted least squares, in which each of the ``groups`` also counts by its mean."""
    terms, targets, weights = map(np.array, (terms, targets, weights))
    if groups is not None:
        members = (np.unique(groups)[:, None] == groups) * weights
        means = members / members.sum(axis=1, keepdims=True)
        terms, targets = np.vstack([terms, means @ terms]), np.append(targets, means @ targets)
        weights = np.append(weights, BIAS_WEIGHT * members.sum(axis=1))
    roots = np.sqrt(weights)
    return np.linalg.lstsq(terms * roots[:, None], targets * roots)[0]


def choose(cost, **options):
    """Set the constants to the cheapest combination of their options."""

    def tried(values):
        vars(constants).update(zip(options, values, strict=True))
        return cost()

    tried(min(product(*options.values()), key=tried))


def interval_score(low, high, truth):
    """Its mean is least when the ends are the right quantiles."""
    return np.mean(high - low + 2 / (1 - COVERAGE) * np.maximum(low - truth, truth - high).clip(0))


def probits(fits):
    return ndtri(np.clip([fit.on_pool for fit in fits], 0.004, 0.996))


def precision(fit):
    return 1 / (0.01 + 1 / fit.evidence.rows)


def estimates(fits):
    found = [fit.evidence.estimate() for fit in fits]
    return np.array([(each.accuracy, each.low, each.high) for each in found]).T


def fit_estimate(tasks):
    true, fed = ([f for t in tasks for f in t if f.way.startswith("fed") == v] for v in (0, 1))
    truth = probits(true)
    terms = np.array([fit.evidence.corrections for fit in true])
    targets = truth - [fit.evidence.measured for fit in true]
    weights = np.exp(-(truth**2)) * [precision(fit) for fit in true]
    groups = np.array([fit.file if fit.k > 3 else fit.way for fit in true])
    constants.ACCURACY_WEIGHTS = regress(terms, targets, weights, groups)

    misses = targets - terms @ constants.ACCURACY_WEIGHTS

    def cost():
        reach = REACH * np.array([fit.evidence.doubt for fit in true])
        return interval_score(-reach, reach, misses)

    choose(
        cost,
        ROW_DOUBT=np.arange(0.8, 1.7, 0.1),
        CLASS_DOUBT=np.arange(1, 3.6, 0.5),
        UNLIKE_DOUBT=(0.3, 0.4, 0.5),
    )

    def label_free(fits):
        return regress([fit.evidence.label_free for fit in fits], probits(fits), np.ones(len(fits)))

    constants.USUAL_WEIGHTS = label_free([fit for fit in true if fit.k >= 10])
    neatness = [fit.evidence.neatness for fit in true]
    constants.MOST_NEATNESS = np.quantile(neatness, 1 - FALSE_ALARMS)
    constants.FED_BACK_WEIGHTS = label_free(fed)


def curves(tasks):
    """Each fit at hand, with the fits on more labels that it should foretell."""
    for task in tasks:
        for fit in (fit for fit in task if fit.learning):
            for way in ("random", "suggested"):
                later = [
                    other
                    for other in task
                    if (other.way, other.propagate) == (way, fit.propagate)
                    and other.k >= max(2.5 * fit.k, 20)
                ]
                if later:
                    sizes, truth = np.array([(each.labels, each.on_test) for each in later]).T
                    present = tuple(estimates([fit])[:, 0])
                    yield fit, replace(fit.learning, present=present), sizes, way != "random", truth


def fit_forecast(tasks):
    found = [curve for curve in curves(tasks) if curve[1].terms is not None]
    counts = [len(sizes) for _, _, sizes, *_ in found]
    terms = np.repeat([each.terms for _, each, *_ in found], counts, axis=0)
    starts = np.repeat([each.start[0] for _, each, *_ in found], counts)
    ends = np.concatenate(
        [separation_at(truth.clip(max=0.996), each.classes) for _, each, *_, truth in found]
    )
    slopes = np.exp(-(ndtri(np.concatenate([c[-1] for c in found]).clip(max=0.996)) ** 2) / 2)
    weights = slopes**2 * np.repeat(
        [precision(fit) * each.classes**0.5 for fit, each, *_ in found], counts
    )

    def fit_heights():
        advance = np.concatenate([e.signal * e.advance(sizes, s) for _, e, sizes, s, _ in found])
        design, gains, errors = terms * advance[:, None], ends - starts, np.ones(len(ends))
        for _ in range(5):  # Reweighting lowers the absolute error, so odd files count for less.
            constants.GAIN_WEIGHTS = regress(design, gains, weights / np.maximum(errors, 0.1))
            errors = np.abs(design @ constants.GAIN_WEIGHTS - gains)
        (constants.GAIN,) = regress(advance[:, None], gains, weights)
        return errors @ weights

    choose(fit_heights, TYPICAL_WORTH=(1.0, 1.3, 1.6, 2.0, 2.5))
    choose(fit_heights, SUGGESTED_WORTH=(1.0, 1.2, 1.4, 1.7, 2.0, 2.5))

    def cost():
        _, low, high = np.hstack([e.separations(sizes, s) for _, e, sizes, s, _ in found])
        return interval_score(low * slopes, high * slopes, ends * slopes)

    choose(cost, GAIN_DOUBT=np.arange(0.05, 0.41, 0.05))


def misses(tasks):
    """Rows of what was estimated, the error in points, and whether the interval covers."""
    for fit in (fit for task in tasks for fit in task):
        accuracy, low, high = estimates([fit])[:, 0]
        yield f"now, {fit.way}", 100 * (accuracy - fit.on_pool), low <= fit.on_pool <= high
    for fit, each, sizes, suggested, truth in curves(tasks):
        if fit.k == 5 and len(each.shares) >= 5:
            accuracy, low, high = accuracy_at(each.separations(sizes, suggested), each.classes)[
                :, -1
            ]
            kind = f"from 5 {fit.way} to {'suggested' if suggested else 'random'}"
            kind += ", propagate" * fit.propagate
            yield kind, 100 * (accuracy - truth[-1]), low <= truth[-1] <= high


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--tasks", type=int, default=5, help="for each file")
    parser.add_argument("--cache", help="a folder that keeps the fits for another run")
    args = parser.parse_args()
    measure = joblib.Memory(args.cache, verbose=0).cache(measured)
    sets = {}
    for turn, path in product(range(args.tasks), args.files):
        sets.setdefault(Path(path).stem.split("-")[0], []).append(measure(path, turn))

    def refit(without=None):
        tasks = [task for name in sets if name != without for task in sets[name]]
        fit_estimate(tasks)
        fit_forecast(tasks)

    refit()
    for name in FITTED:
        value = np.round(getattr(constants, name), 2).tolist()
        print(f"{name} = {tuple(value) if isinstance(value, list) else value}", flush=True)

    left_out = {}
    for name in sets if len(sets) > 1 else ():
        refit(without=name)
        for kind, *miss in misses(sets[name]):
            left_out.setdefault(kind, []).append(miss)
    print("\n| Left out by data set | Fits | Bias | Mean error | Interval covers |")
    for kind in sorted(left_out):
        errors, covered = np.transpose(left_out[kind])
        bias, error, covers = errors.mean(), np.abs(errors).mean(), covered.mean()
        print(f"| {kind} | {len(errors)} | {bias:+.1f} | {error:.1f} | {covers:.0%} |")


if __name__ == "__main__":
    main()
