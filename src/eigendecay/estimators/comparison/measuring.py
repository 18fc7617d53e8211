"""Predicting and observing each curve, fold by fold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from eigendecay.arrays import FloatArray, IntArray
from eigendecay.estimators.comparison.accuracy import predicted_accuracy
from eigendecay.estimators.comparison.feature_fits import FeatureFits
from eigendecay.estimators.comparison.folds import FOLDS, Experiment, Fold
from eigendecay.estimators.comparison.gram_fits import GramFits
from eigendecay.estimators.comparison.kernels import KernelChoice
from eigendecay.estimators.comparison.results import Curves
from eigendecay.estimators.comparison.subsets import rings
from eigendecay.estimators.task.record import Task, estimate
from eigendecay.estimators.task.sample import Sample
from eigendecay.estimators.threads import threads_for
from eigendecay.sim.ridge import ObservedCurve

# The pools of two opposite folds hold every row once. From this size, the other two add nothing.
LARGE_POOL = 1000


@dataclass(frozen=True)
class Plan:
    """What to measure. Each fold has a seed, so that every curve gets the same subsets."""

    sizes: IntArray
    ridge: float | None
    repeats: int
    classes: bool
    seeds: IntArray


class Prediction(NamedTuple):
    ridge: float
    task: Task
    error: FloatArray
    accuracy: FloatArray | None


class Measured(NamedTuple):
    """One curve in one fold. ``observed`` is (repeats, error or accuracy, sizes)."""

    predicted: Prediction
    observed: FloatArray
    clipped: bool


def measurements(
    experiment: Experiment, kernels: Sequence[KernelChoice], plan: Plan
) -> Iterator[Measured]:
    """Each curve of the first fold, then of the second, and so on."""
    predictions: list[Prediction] = []
    for fold in map(experiment.fold, range(FOLDS)):
        reuse = fold.number % 2 and len(fold.pool) >= LARGE_POOL
        earlier, predictions = iter(predictions), []
        for fits in (fits for kernel in kernels for fits in experiment.fits(kernel, fold)):
            with threads_for(fits.X if isinstance(fits, FeatureFits) else fits.K):
                fresh = map(partial(_predicted, fold=fold, plan=plan), fits.samples())
                predicted = list(islice(earlier, len(fits)) if reuse else fresh)
                observed = _observed(fits, predicted, fold, plan)
            predictions += predicted
            for pair in zip(predicted, observed, strict=True):
                yield Measured(*pair, fits.clipped)


def combined(
    kernel: str, preprocessing: str, beta: float | None, sizes: IntArray, folds: list[Measured]
) -> Curves:
    """One curve's means over the folds."""
    ridges, tasks, errors, accuracies = zip(*(fold.predicted for fold in folds), strict=True)
    trials, classes = np.vstack([fold.observed for fold in folds]), accuracies[0] is not None
    observed = ObservedCurve(sizes, trials[:, 0])
    return Curves(
        beta=beta,
        ridge=float(np.median(ridges)),
        task=tasks[0],
        sizes=sizes,
        predicted_error=np.mean(errors, axis=0),
        observed_error=observed.error,
        observed_stderr=observed.stderr,
        predicted_accuracy=np.mean(accuracies, axis=0) if classes else None,
        observed_accuracy=trials[:, 1].mean(axis=0) if classes else None,
        kernel=kernel,
        preprocessing=preprocessing + ", clipped" * any(fold.clipped for fold in folds),
    )


def _predicted(sample: Sample, fold: Fold, plan: Plan) -> Prediction:
    """From the fold's pool alone."""
    task, accuracy = estimate(sample), None
    ridge = task.best_ridge(plan.sizes) if plan.ridge is None else plan.ridge
    if plan.classes:
        rng = np.random.default_rng([plan.seeds[fold.number], 1])
        accuracy = predicted_accuracy(sample, task, fold.prior, plan.sizes, ridge, rng)
    return Prediction(ridge, task, task.error(plan.sizes, ridge), accuracy)


def _observed(
    fits: FeatureFits | GramFits, predicted: list[Prediction], fold: Fold, plan: Plan
) -> FloatArray:
    """On the fold's test rows: (curves, repeats, error or accuracy, sizes)."""
    ridges, tops = [p.ridge for p in predicted], [p.task.eigenvalues.max() for p in predicted]
    truth = (fold.Y_test + fold.prior).argmax(axis=1)[:, None]
    found = np.zeros((len(predicted), plan.repeats, 2, len(plan.sizes)))
    seed = plan.seeds[fold.number]
    for ring in rings(len(fold.pool), len(fold.test), plan.sizes, plan.repeats, seed):
        start = np.searchsorted(plan.sizes, ring.sizes[0][0])
        for at, scores in enumerate(fits.scores(ring, ridges, tops)):
            repeat, curve = divmod(at, len(predicted))
            columns = slice(start, start + scores.shape[1])
            error, accuracy = found[curve, ring.first_repeat + repeat, :, columns]
            misses = scores - fold.Y_test[ring.test, None].astype(scores.dtype)
            error += np.einsum("ijk,ijk->ij", misses, misses).sum(axis=0, dtype=np.float64)
            if plan.classes:
                scores += fold.prior.astype(scores.dtype)
                accuracy += (scores.argmax(axis=2) == truth[ring.test]).sum(axis=0)
    if plan.sizes[-1] == len(fold.pool):  # That subset is the same in every repeat.
        found[..., -1] = found[:, :1, :, -1]
    return found / len(fold.test)
