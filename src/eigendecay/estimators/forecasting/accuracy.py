"""The accuracy that more labels would buy."""

import warnings
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import Array, FloatArray, IntArray, column_names
from eigendecay.estimators.classifier.examples import examples
from eigendecay.estimators.classifier.fitting import fit_classifier
from eigendecay.estimators.classifier.pool import Pool
from eigendecay.estimators.classifier.search import Grid
from eigendecay.estimators.forecasting.learning import HORIZON, Learning
from eigendecay.estimators.selection import GUESSING, TOO_NEAT
from eigendecay.theory.checks import positive
from eigendecay.theory.separation import accuracy_at

USUAL_MULTIPLES = (1, 2, 5, 10, 20)
ROUGH = (
    "Too many classes have a single label for the classifier to estimate its accuracy, so this "
    "forecast is rough. Label a second row of each."
)


@dataclass(frozen=True)
class LabelsNeeded:
    """Labelled rows in all for a target accuracy, with an 80% interval. None is out of reach."""

    expected: int | None
    fewest: int | None
    most: int | None


@dataclass(frozen=True)
class Outlook:
    """The expected, the low and the high ``separations`` at each size of ``grid``."""

    labels: int
    classes: float
    grid: FloatArray
    separations: FloatArray

    def band(self, sizes: ArrayLike) -> FloatArray:
        """Rows of the expected, the low and the high accuracy at ``sizes``."""
        at, grid = np.log(np.atleast_1d(sizes)), np.log(self.grid)
        return accuracy_at([np.interp(at, grid, row) for row in self.separations], self.classes)

    def at(self, sizes: Array) -> "Forecast":
        accuracy, low, high = self.band(sizes)
        return Forecast(np.atleast_1d(sizes).astype(np.int64), accuracy, low, high, self)


@dataclass(frozen=True)
class Forecast:
    """The expected ``accuracy`` at each of ``sizes``, in an 80% interval ``low`` to ``high``.

    ``doubts`` has a sentence for each reason to distrust it.
    """

    sizes: IntArray
    accuracy: FloatArray
    low: FloatArray
    high: FloatArray
    outlook: Outlook = field(repr=False)
    doubts: tuple[str, ...] = ()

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
    propagate: bool = False,
    suggested: bool = False,
) -> Forecast:
    """The accuracy of ``PMPClassifier`` on the pool, with ``sizes`` labelled rows in all.

    ``X``, ``y``, ``X_unlabeled``, ``missing_label`` and ``propagate`` are as for the classifier,
    and at the present size the forecast is its ``selection_.accuracy``, if it has one. The labels
    at hand may have been chosen in any way. Those to come are taken to be random or, with
    ``suggested``, to come from rounds of ``suggest``. Labels that look like a model's predictions
    raise a warning, and ``doubts`` has any other reason to distrust the result.
    """
    if sizes is not None and np.ndim(sizes) > 1:
        raise ValueError("sizes must be a flat list; pass the pool as X_unlabeled=")
    for name, value in ("propagate", propagate), ("suggested", suggested):
        if value not in (True, False):
            raise ValueError(f"{name} must be True or False, got {value!r}")
    given = examples(X, y, X_unlabeled, missing_label, column_names(X) or ())
    labels, classes = len(given.X), len(given.classes)
    counts = _checked_sizes(sizes, labels, classes)
    model = fit_classifier(given, Grid(), propagate)
    if model.selection.too_neat:
        warnings.warn(TOO_NEAT, stacklevel=2)
    learning = Learning.of(given, model)
    grid = np.union1d(np.geomspace(classes, HORIZON * labels, 200), labels)
    outlook = Outlook(labels, learning.classes, grid, learning.separations(grid, suggested))
    holds = {GUESSING: model.selection.guessing, ROUGH: model.selection.accuracy is None}
    return replace(outlook.at(counts), doubts=tuple(doubt for doubt in holds if holds[doubt]))


def _checked_sizes(sizes: ArrayLike | None, labels: int, classes: int) -> Array:
    counts = labels * np.array(USUAL_MULTIPLES) if sizes is None else positive("sizes", sizes)
    if ((counts % 1 > 0) | (counts < classes) | (counts > HORIZON * labels)).any():
        raise ValueError(
            f"sizes count labelled rows in all: give whole numbers of at least {classes}, one for "
            f"each class, and at most {HORIZON * labels:,}"
        )
    return counts
