"""Predicted beside observed learning curves, for any kernel, before and after PMP."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike
from rich.console import Console
from rich.progress import track

from eigendecay.arrays import FloatArray, IntArray, feature_matrix, nonnegative
from eigendecay.estimators.comparison.accuracy import predicted_accuracy
from eigendecay.estimators.comparison.feature_fits import FeatureFits
from eigendecay.estimators.comparison.folds import FOLDS, Experiment, Fold
from eigendecay.estimators.comparison.gram_fits import GramFits
from eigendecay.estimators.comparison.inputs import ask_if_gram, feature_rows, gram_rows, targets
from eigendecay.estimators.comparison.kernels import LINEAR, PRECOMPUTED, KernelChoice, choices
from eigendecay.estimators.comparison.results import Curves
from eigendecay.estimators.comparison.subsets import rings
from eigendecay.estimators.task.record import Task, estimate
from eigendecay.estimators.threads import threads_for
from eigendecay.sim.ridge import ObservedCurve, checked_sizes

MIN_ROWS = 40
USUAL_ROWS = 16_000
USUAL_KERNEL_ROWS = 4000  # A kernel's cost grows as the cube of the rows.
USUAL_BETAS = (0.0, 1.0, 2.0)


def compare_curves(
    X: ArrayLike,
    y: ArrayLike,
    sizes: ArrayLike | None = None,
    *,
    betas: Sequence[float] | None = None,
    ridge: float | None = None,
    repeats: int = 8,
    seed: int = 0,
    X_unlabeled: ArrayLike | None = None,
    missing_label: object = None,
    keep_outliers: bool = False,
    kernel: KernelChoice | Sequence[KernelChoice] | None = None,
    standardize: bool = True,
    progress: bool = False,
) -> list[Curves]:
    """Predicted and observed learning curves of ridge regression, before and after PMP.

    ``y`` holds classes, or real targets if it has fractions or several columns. The rows are cut
    into four folds, and each takes a turn as the test set. Of the other three, one fits PMP (with
    ``X_unlabeled``) and two give the prediction and the ``repeats`` training subsets of each size.
    So ``sizes`` reach half the rows. By default the theory picks each ridge.

    ``kernel`` is ``"linear"`` (the default), ``"rbf"``, ``"laplace"``, ``"ntk"``, ``"nngp"``, a
    function from two sets of rows to their Gram matrix, or a list of these. A number after a colon
    sets the bandwidth or the depth, as in ``"rbf:2.5"`` and ``"ntk:3"``. With ``"precomputed"``,
    ``X`` is a Gram matrix and is used as given. Otherwise its columns are first standardised,
    unless ``standardize`` is false.

    The result has a ``Curves`` for each kernel, followed by one for each of PMP's exponents in
    ``betas``. Those are 0, 1 and 2 by default, or none if a kernel is named. Rows without a label,
    as ``PMPClassifier.fit`` reads ``missing_label``, count as unlabelled. Unless ``keep_outliers``,
    rows of features far from all others are left out, and an ``OutlierWarning`` names them.
    ``progress`` shows a bar, if standard error is a terminal.
    """
    kernels = choices(kernel)
    betas = (USUAL_BETAS if kernel is None else ()) if betas is None else betas
    nonnegative("beta", betas)
    if kernel is None:
        ask_if_gram("X", feature_matrix("X", X), "kernel={!r}")
    if kernels == [PRECOMPUTED]:
        rows, standardize = gram_rows(X, y, X_unlabeled, missing_label), False
    else:
        rows = feature_rows(X, y, X_unlabeled, missing_label, keep_outliers)
    usual = USUAL_ROWS if kernels == [LINEAR] else USUAL_KERNEL_ROWS
    counts = _checked_sizes(sizes, len(rows.labelled), usual, ridge, repeats)

    rng = np.random.default_rng(seed)
    used = rng.permutation(rows.labelled)[: max(usual, 2 * int(counts[-1]) + 2)]
    parts = used[: len(used) // FOLDS * FOLDS].reshape(FOLDS, -1)
    Y, classes = targets(rows.labels[parts.ravel()])
    # Every kernel and exponent gets the same subsets.
    plan = _Plan(counts, ridge, int(repeats), classes, rng.integers(2**32, size=FOLDS))
    experiment = Experiment(
        replace(rows, unlabelled=rng.permutation(rows.unlabelled)),
        parts,
        Y.reshape(*parts.shape, -1),
        betas,
        standardize,
        ridge,
        # Class labels are noisy and the theory's ridge is not tiny, so float32 loses nothing.
        precision=np.float32 if classes and standardize and ridge is None else np.float64,
    )
    variants = [variant for choice in kernels for variant in experiment.variants(choice)]
    steps = (
        measured
        for fold in map(experiment.fold, range(FOLDS))
        for choice in kernels
        for fits in experiment.fits(choice, fold)
        for measured in _measure(fits, fold, plan)
    )
    if progress and sys.stderr.isatty():
        total, console = FOLDS * len(variants), Console(stderr=True)
        steps = iter(track(steps, "curves", total, console=console, transient=True))
    found = list(steps)
    return [_combine(*v, counts, found[i :: len(variants)]) for i, v in enumerate(variants)]


@dataclass(frozen=True)
class _Plan:
    sizes: IntArray
    ridge: float | None
    repeats: int
    classes: bool
    seeds: IntArray


@dataclass(frozen=True)
class _Measured:
    """One curve in one fold. The observed lists have an entry for each repeat."""

    ridge: float
    task: Task
    error: FloatArray
    accuracy: FloatArray | None
    clipped: bool
    observed_errors: list[FloatArray] = field(default_factory=list)
    observed_accuracies: list[FloatArray] = field(default_factory=list)


def _checked_sizes(
    sizes: ArrayLike | None, rows: int, usual: int, ridge: float | None, repeats: int
) -> IntArray:
    if rows < MIN_ROWS:
        raise ValueError(f"curves need at least {MIN_ROWS} labelled rows, got {rows}")
    if sizes is None:
        sizes = np.geomspace(10, min(rows, usual) // FOLDS * 2, 12).round()
    counts = np.unique(checked_sizes(sizes, ridge or 0.0, repeats))
    if counts[0] < 1 or counts[-1] > rows // FOLDS * 2:
        raise ValueError(f"sizes must be from 1 to {rows // FOLDS * 2}, half the labelled rows")
    return counts


def _measure(fits: FeatureFits | GramFits, fold: Fold, plan: _Plan) -> list[_Measured]:
    """Predict from the fold's pool alone, then observe on its test rows."""
    sizes, seed, curves = plan.sizes, int(plan.seeds[fold.number]), []
    with threads_for(fits.X if isinstance(fits, FeatureFits) else fits.K):
        for sample in fits.samples():
            task, rng = estimate(sample), np.random.default_rng([seed, 1])
            ridge = task.best_ridge(sizes) if plan.ridge is None else plan.ridge
            accuracy = None
            if plan.classes:
                accuracy = predicted_accuracy(sample, task, fold.prior, sizes, ridge, rng)
            curves.append(_Measured(ridge, task, task.error(sizes, ridge), accuracy, fits.clipped))
            del sample  # It is large, and the next would be made beside it.

        ridges, tops = [c.ridge for c in curves], [c.task.eigenvalues.max() for c in curves]
        truth = (fold.Y_test + fold.prior).argmax(axis=1)[:, None]
        for ring in rings(len(fold.pool), sizes, plan.repeats, seed):
            for i, scores in fits.scores(ring, ridges, tops):
                misses = scores - fold.Y_test.astype(scores.dtype)[:, None]
                squares = np.einsum("ijk,ijk->ij", misses, misses)
                curves[i].observed_errors.append(squares.mean(axis=0, dtype=np.float64))
                if plan.classes:
                    scores += fold.prior.astype(scores.dtype)
                    curves[i].observed_accuracies.append((scores.argmax(2) == truth).mean(axis=0))
    return curves


def _combine(
    kernel: str, preprocessing: str, beta: float | None, sizes: IntArray, folds: list[_Measured]
) -> Curves:
    errors = [trial for fold in folds for trial in _completed(fold.observed_errors)]
    accuracies = [trial for fold in folds for trial in _completed(fold.observed_accuracies)]
    observed = ObservedCurve(sizes, np.array(errors))
    predicted = [fold.accuracy for fold in folds if fold.accuracy is not None]
    return Curves(
        beta=beta,
        ridge=float(np.median([fold.ridge for fold in folds])),
        task=folds[0].task,
        sizes=sizes,
        predicted_error=np.mean([fold.error for fold in folds], axis=0),
        observed_error=observed.error,
        observed_stderr=observed.stderr,
        predicted_accuracy=np.mean(predicted, axis=0) if predicted else None,
        observed_accuracy=np.mean(accuracies, axis=0) if predicted else None,
        kernel=kernel,
        preprocessing=preprocessing + ", clipped" * any(fold.clipped for fold in folds),
    )


def _completed(trials: list[FloatArray]) -> Iterator[FloatArray]:
    """The fit to the whole pool is the same in every repeat, and only the first has it."""
    return (np.append(trial, trials[0][len(trial) :]) for trial in trials)
