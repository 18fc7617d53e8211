"""Predicted beside observed learning curves, for a user's features and for PMP's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import (
    FloatArray,
    IntArray,
    column_names,
    feature_matrix,
    nonnegative,
)
from eigendecay.estimators.comparison.accuracy import predicted_accuracy
from eigendecay.estimators.comparison.inputs import split_rows, targets
from eigendecay.estimators.spectrum.covariance import Spectrum
from eigendecay.estimators.spectrum.gains import safe_gains
from eigendecay.estimators.task import Sample, Task
from eigendecay.estimators.threads import threads_for
from eigendecay.sim.ridge import ObservedCurve, checked_sizes, squared_error, subset_scores

FOLDS = 4
MIN_ROWS = 40
USUAL_ROWS = 16_000


@dataclass(frozen=True)
class Curves:
    """One set of features: PMP's at exponent ``beta``, or the raw ones where that is None.

    Errors are squared and summed over outputs. Accuracies are None for real-valued targets.
    ``task`` is the first fold's estimate, and ``ridge`` the median over the folds.
    """

    beta: float | None
    ridge: float
    task: Task = field(repr=False)
    sizes: IntArray
    predicted_error: FloatArray
    observed_error: FloatArray
    observed_stderr: FloatArray
    predicted_accuracy: FloatArray | None
    observed_accuracy: FloatArray | None

    @property
    def name(self) -> str:
        return "raw" if self.beta is None else f"PMP, beta {self.beta:g}"

    @property
    def worst_gap(self) -> float:
        """The largest relative distance of the predicted error from the observed."""
        return float(np.abs(self.predicted_error / self.observed_error - 1).max())


@dataclass(frozen=True)
class _Fold:
    ridge: float
    task: Task
    error: FloatArray
    observed_errors: list[FloatArray]
    accuracy: FloatArray | None
    observed_accuracies: list[FloatArray]


def compare_curves(
    X: ArrayLike,
    y: ArrayLike,
    sizes: ArrayLike | None = None,
    *,
    betas: Sequence[float] = (0.0, 1.0, 2.0),
    ridge: float | None = None,
    repeats: int = 8,
    seed: int = 0,
    X_unlabeled: ArrayLike | None = None,
    missing_label: object = None,
    keep_outliers: bool = False,
) -> list[Curves]:
    """Learning curves of ridge regression on standardised ``X``, then on PMP at each of ``betas``.

    ``y`` holds classes, or real targets if it has fractions or several columns. The rows are cut
    into four folds, and each takes a turn as the test set. Of the other three, one fits PMP (with
    ``X_unlabeled``) and two give the prediction and the ``repeats`` training subsets of each size.
    So ``sizes`` reach half the rows. By default the theory picks each ridge.

    The result has a ``Curves`` for the standardised features, then one for each exponent. Rows
    without a label, as ``PMPClassifier.fit`` reads ``missing_label``, count as unlabelled. Unless
    ``keep_outliers``, rows far from all others are left out, and an ``OutlierWarning`` names them.
    """
    rows = feature_matrix("X", X)
    labels, usable, extra = split_rows(
        rows, column_names(X), y, X_unlabeled, missing_label, keep_outliers
    )
    counts = _checked_sizes(sizes, len(usable), ridge, repeats)
    nonnegative("beta", betas)
    exponents = [None, *betas]

    rng = np.random.default_rng(seed)
    used = rng.permutation(usable)[: max(USUAL_ROWS, 2 * int(counts[-1]) + FOLDS)]
    Y, classes = targets(labels[used])

    folds: list[list[_Fold]] = [[] for _ in exponents]
    parts = np.array_split(np.arange(len(used)), FOLDS)
    spectra = [Spectrum.from_features(rows[used[part]], keep_outliers=True) for part in parts]
    for k, test in enumerate(parts):
        apart, *others = (np.arange(1, FOLDS) + k) % FOLDS
        pool = np.concatenate([parts[i] for i in others])
        seen = sum((spectra[i] for i in others), spectra[apart])
        prior = np.delete(Y, test, axis=0).mean(axis=0)
        centred = rows[used[np.append(pool, test)]] - seen.mean
        variants = _features(centred, sum(extra, seen), sum(extra, spectra[apart]), betas)
        draws = int(rng.integers(2**32))  # Every set of features gets the same subsets.
        for results, Z in zip(folds, variants, strict=True):
            training, testing = (Z[: len(pool)], Y[pool] - prior), (Z[len(pool) :], Y[test] - prior)
            shares = prior if classes else None
            with threads_for(training[0]):
                results.append(_measure(training, testing, shares, counts, ridge, repeats, draws))
    return [_combine(beta, counts, results) for beta, results in zip(exponents, folds, strict=True)]


def _checked_sizes(
    sizes: ArrayLike | None, rows: int, ridge: float | None, repeats: int
) -> IntArray:
    if rows < MIN_ROWS:
        raise ValueError(f"curves need at least {MIN_ROWS} labelled rows, got {rows}")
    if sizes is None:
        sizes = np.geomspace(10, min(rows, USUAL_ROWS) // FOLDS * 2, 12).round()
    counts = np.unique(checked_sizes(sizes, ridge or 0.0, repeats))
    if counts[0] < 1 or counts[-1] > rows // FOLDS * 2:
        raise ValueError(f"sizes must be from 1 to {rows // FOLDS * 2}, half the labelled rows")
    return counts


def _features(
    centred: FloatArray, for_raw: Spectrum, for_pmp: Spectrum, betas: Sequence[float]
) -> Iterator[FloatArray]:
    """Standardised features, then PMP's up to a rotation, which ridge regression ignores."""
    yield centred * for_raw.scaling
    if len(betas):
        coordinates = centred @ for_pmp.axes
        for beta in betas:
            yield coordinates * safe_gains(for_pmp, beta)


def _measure(
    training: tuple[FloatArray, FloatArray],
    testing: tuple[FloatArray, FloatArray],
    prior: FloatArray | None,
    sizes: IntArray,
    ridge: float | None,
    repeats: int,
    seed: int,
) -> _Fold:
    """Predict from ``training`` alone, then observe on ``testing``."""
    if not training[0].any():
        raise ValueError("X is constant over a whole fold, so nothing can be learnt from it")
    sample = Sample(*training)
    task = sample.task()
    ridge = task.best_ridge(sizes) if ridge is None else ridge
    rng = np.random.default_rng([seed, 1])
    accuracy = None if prior is None else predicted_accuracy(sample, task, prior, sizes, ridge, rng)

    X_test, Y_test = testing
    errors, accuracies = [], []
    for scores in subset_scores(*training, X_test, sizes, ridge, repeats, seed):
        errors.append(squared_error(scores, Y_test) / len(Y_test))
        if prior is not None:
            scores += prior[:, None]
            accuracies.append((scores.argmax(axis=1) == Y_test.argmax(axis=1)).mean(axis=1))
    return _Fold(ridge, task, task.error(sizes, ridge), errors, accuracy, accuracies)


def _combine(beta: float | None, sizes: IntArray, folds: list[_Fold]) -> Curves:
    observed = ObservedCurve(sizes, np.concatenate([fold.observed_errors for fold in folds]))
    predicted = [fold.accuracy for fold in folds if fold.accuracy is not None]
    accuracies = np.concatenate([fold.observed_accuracies for fold in folds])
    return Curves(
        beta=beta,
        ridge=float(np.median([fold.ridge for fold in folds])),
        task=folds[0].task,
        sizes=sizes,
        predicted_error=np.mean([fold.error for fold in folds], axis=0),
        observed_error=observed.error,
        observed_stderr=observed.stderr,
        predicted_accuracy=np.mean(predicted, axis=0) if predicted else None,
        observed_accuracy=accuracies.mean(axis=0) if predicted else None,
    )
