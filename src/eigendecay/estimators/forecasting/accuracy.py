"""The accuracy that more labels would buy."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from eigendecay.arrays import Array, FloatArray, IntArray, column_names
from eigendecay.estimators import constants
from eigendecay.estimators.classifier.examples import Examples, examples
from eigendecay.estimators.classifier.fitting import fit_classifier
from eigendecay.estimators.classifier.folds import fingerprints, training_folds
from eigendecay.estimators.classifier.pool import Pool
from eigendecay.estimators.classifier.search import Grid
from eigendecay.estimators.classifier.shares import pool_shares, row_weights
from eigendecay.estimators.forecasting.curve_shape import progress
from eigendecay.theory.checks import positive
from eigendecay.theory.separation import accuracy_at, separation_at

COVERAGE = 0.8
HORIZON = 1000
USUAL_MULTIPLES = (1, 2, 5, 10, 20)


@dataclass(frozen=True)
class LabelsNeeded:
    """Labelled rows in all for a target accuracy, with an 80% interval. None is out of reach."""

    expected: int | None
    fewest: int | None
    most: int | None


@dataclass(frozen=True)
class Outlook:
    """The separation that cross-validation measured, and its gain at each size of ``grid``."""

    labels: int
    classes: float
    separation: float
    stderr: float
    grid: FloatArray
    gain: FloatArray

    def band(self, sizes: ArrayLike) -> FloatArray:
        """Rows of the expected, the low and the high accuracy at ``sizes``."""
        gain = np.interp(np.log(sizes), np.log(self.grid), self.gain)
        reach = ndtri((1 + COVERAGE) / 2) * np.hypot(self.stderr, constants.GAIN_DOUBT * gain)
        return accuracy_at(self.separation + gain + np.outer([0, -1, 1], reach), self.classes)

    def at(self, sizes: Array) -> "Forecast":
        accuracy, low, high = self.band(sizes)
        return Forecast(np.atleast_1d(sizes).astype(np.int64), accuracy, low, high, self)


@dataclass(frozen=True)
class Forecast:
    """The expected ``accuracy`` at each of ``sizes``, in an 80% interval ``low`` to ``high``."""

    sizes: IntArray
    accuracy: FloatArray
    low: FloatArray
    high: FloatArray
    outlook: Outlook = field(repr=False)

    def labels_needed(self, target: float) -> LabelsNeeded:
        """When the curve and its interval reach ``target``, looking up to 1,000 times further."""
        check_target(target)
        grid = self.outlook.grid
        sizes = np.geomspace(grid[0], grid[-1], 2000).round()
        expected, low, high = (
            int(sizes[reached.argmax()]) if reached.any() else None
            for reached in self.outlook.band(sizes) >= target
        )
        return LabelsNeeded(expected, fewest=high, most=low)


def check_target(target: float) -> None:
    if not 0 < target < 1:
        raise ValueError(
            f"the target must be an accuracy between 0 and 1, such as 0.9, got {target}"
        )


def forecast(
    X: ArrayLike,
    y: ArrayLike,
    sizes: ArrayLike | None = None,
    X_unlabeled: ArrayLike | Pool | None = None,
    *,
    missing_label: object = None,
) -> Forecast:
    """The accuracy of ``PMPClassifier()`` on the pool, with ``sizes`` labelled rows in all.

    ``X``, ``y``, ``X_unlabeled`` and ``missing_label`` are as for ``PMPClassifier.fit``.
    Cross-validation measures where the curve stands. The learning-curve theory, in the pool's
    principal modes, says how it goes on if new labels come in the same class proportions.
    """
    if sizes is not None and np.ndim(sizes) > 1:
        raise ValueError("sizes must be a flat list; pass the pool as X_unlabeled=")
    given = examples(X, y, X_unlabeled, missing_label, column_names(X) or ())
    counts = _checked_sizes(sizes, len(given.X), len(given.classes))
    return _outlook(given).at(counts)


def _checked_sizes(sizes: ArrayLike | None, labels: int, classes: int) -> Array:
    counts = labels * np.array(USUAL_MULTIPLES) if sizes is None else positive("sizes", sizes)
    if ((counts % 1 > 0) | (counts < classes) | (counts > HORIZON * labels)).any():
        raise ValueError(
            f"sizes count labelled rows in all: give whole numbers of at least {classes}, one for "
            f"each class, and at most {HORIZON * labels:,}"
        )
    return counts


def _outlook(given: Examples) -> Outlook:
    X, labels, spectrum = given.X, given.labels, given.spectrum
    coordinates = spectrum.project(X)
    shares = pool_shares(coordinates, labels, spectrum)
    folds = training_folds(labels, fingerprints(X), shares)
    if 2 * len(np.unique(labels[~folds.all(axis=0)])) < len(given.classes):
        raise ValueError(
            "a forecast needs two different labelled rows in at least half the classes"
        )
    # Guessing the largest class is as good as guessing among this many equal ones.
    classes = 1 / shares.max()
    accuracy, stderr = _cross_validated(given, folds, row_weights(labels, shares))
    low, separation, high = separation_at(accuracy + stderr * np.array([-0.5, 0, 0.5]), classes)

    measured_at = float(folds.sum(axis=1).mean())
    grid = np.geomspace(len(shares), HORIZON * len(X), 100)
    dimension = X.shape[1] if spectrum.rank > 0.9 * spectrum.moments.count else spectrum.rank
    curve = progress(coordinates, labels, dimension, np.append(measured_at, grid))
    height = constants.GAIN * np.sqrt(np.clip(spectrum.beta, *constants.GAIN_BETAS))
    return Outlook(len(X), classes, separation, high - low, grid, height * (curve[1:] - curve[0]))


def _cross_validated(given: Examples, folds: Array, weights: Array) -> tuple[float, float]:
    """The whole classifier's accuracy, tuning included, and its standard error."""
    margins = np.concatenate([_margins(given, train) for train in folds])
    weights = weights[np.nonzero(~folds)[1]].astype(np.float64)
    # A narrow miss counts in part, which steadies the estimate. The half keeps it off 0 and 1.
    hits = ndtr(margins / (constants.MARGIN_SOFTNESS * margins.std() or 1.0)) @ weights
    accuracy = (hits + 0.5) / (weights.sum() + 1)
    return accuracy, np.sqrt(accuracy * (1 - accuracy) / (weights.sum() + 2))


def _margins(given: Examples, train: Array) -> FloatArray:
    """By how much each held-out row's class is more probable than its best rival, in logs."""
    model = fit_classifier(replace(given, X=given.X[train], labels=given.labels[train]), Grid())
    logits = model.logits(given.X[~train])
    own = np.arange(len(given.classes)) == given.labels[~train, None]
    return np.asarray(logits[own] - np.where(own, -np.inf, logits).max(axis=1))
