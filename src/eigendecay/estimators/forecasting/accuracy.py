"""The accuracy that more labels would buy."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from eigendecay.arrays import Array, FloatArray, IntArray, column_names
from eigendecay.estimators.classifier.folds import fingerprints, training_folds
from eigendecay.estimators.classifier.labels import checked_examples, encode_labels
from eigendecay.estimators.classifier.pool import Pool
from eigendecay.estimators.classifier.probe import Probe
from eigendecay.estimators.forecasting.curve_shape import progress
from eigendecay.estimators.spectrum.covariance import Spectrum
from eigendecay.theory.checks import positive
from eigendecay.theory.separation import accuracy_at, separation_at

# From 4 to 50 labels a class, the separation rises by about GAIN * sqrt(beta), give or take this
# share. Both are measured, on data sets that docs/forecast.md lists, over this range of beta.
GAIN = 0.56
GAIN_DOUBT = 0.25
BETA_RANGE = (0.7, 2.0)
SOFTNESS = 0.2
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
        reach = ndtri((1 + COVERAGE) / 2) * np.hypot(self.stderr, GAIN_DOUBT * gain)
        return accuracy_at(self.separation + gain + np.outer([0, -1, 1], reach), self.classes)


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
) -> Forecast:
    """The accuracy of ``PMPClassifier()`` with ``sizes`` labelled rows in all.

    ``X`` and ``y`` are the rows labelled so far, and new ones are taken to come in the same class
    proportions. Cross-validation measures where the curve stands. The learning-curve theory, in the
    principal modes of ``X_unlabeled``, says how it goes on.
    """
    rows, targets = checked_examples(X, y)
    classes, labels = encode_labels(targets)
    if sizes is not None and np.ndim(sizes) > 1:
        raise ValueError("sizes must be a flat list; pass the pool as X_unlabeled=")
    counts = len(rows) * np.array(USUAL_MULTIPLES) if sizes is None else positive("sizes", sizes)
    least, most = len(classes), HORIZON * len(rows)
    if ((counts % 1 > 0) | (counts < least) | (counts > most)).any():
        raise ValueError(
            f"sizes count labelled rows in all: give whole numbers of at least {least}, one for "
            f"each class, and at most {most:,}"
        )
    if isinstance(X_unlabeled, Pool):
        pool = X_unlabeled
    else:
        pool = Pool(rows if X_unlabeled is None or not np.size(X_unlabeled) else X_unlabeled)
    pool.spectrum.moments.check_columns(column_names(X))
    outlook = _outlook(rows, labels, pool)
    accuracy, low, high = outlook.band(counts)
    return Forecast(np.atleast_1d(counts).astype(np.int64), accuracy, low, high, outlook)


def _outlook(X: Array, labels: IntArray, pool: Pool) -> Outlook:
    counts = np.bincount(labels)
    folds = training_folds(labels, fingerprints(X))
    if 2 * np.count_nonzero(np.bincount(labels[~folds.all(axis=0)])) < len(counts):
        raise ValueError(
            "a forecast needs two different labelled rows in at least half the classes"
        )
    margins = np.concatenate([_margins(X, labels, pool, train) for train in folds])
    # A narrow miss counts in part, which steadies the estimate. The half keeps it off 0 and 1.
    hits = ndtr(margins / (SOFTNESS * margins.std() or 1.0)).sum()
    accuracy = (hits + 0.5) / (len(margins) + 1)
    spread = np.sqrt(accuracy * (1 - accuracy) / (len(margins) + 2))
    # Guessing the largest class is as good as guessing among this many equal ones.
    classes = len(labels) / counts.max()
    low, separation, high = separation_at(accuracy + spread * np.array([-0.5, 0, 0.5]), classes)

    spectrum = pool.spectrum
    if spectrum.moments.count < 2 * X.shape[1]:
        spectrum += Spectrum.from_features(X)
    coordinates = spectrum.project(X)
    ran_out = spectrum.rank > 0.9 * min(spectrum.moments.count, max(len(X), len(pool.rows)))
    measured_at = float(folds.sum(axis=1).mean())
    grid = np.geomspace(len(counts), HORIZON * len(X), 100)
    dimension = X.shape[1] if ran_out else spectrum.rank
    curve = progress(coordinates, labels, dimension, np.append(measured_at, grid))
    gain = GAIN * np.sqrt(np.clip(spectrum.beta, *BETA_RANGE)) * (curve[1:] - curve[0])
    return Outlook(len(X), classes, separation, high - low, grid, gain)


def _margins(X: Array, labels: IntArray, pool: Pool, train: Array) -> FloatArray:
    """By how much each held-out row's class is more probable than its best rival, in logs."""
    model = Probe().fit(X[train], labels[train], X_unlabeled=pool)
    logs = np.log(model.predict_proba(X[~train]) + np.finfo(float).tiny)
    own = model.classes_ == labels[~train, None]
    return np.asarray(logs[own] - np.where(own, -np.inf, logs).max(axis=1))
