"""The learning curve through the present labels, as a separation against their number."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from eigendecay.arrays import Array, FloatArray
from eigendecay.estimators import constants
from eigendecay.estimators.classifier.calibration import HeldOut
from eigendecay.estimators.classifier.examples import Examples
from eigendecay.estimators.classifier.fitting import Fitted, fit_classifier
from eigendecay.estimators.classifier.folds import fingerprints, training_folds
from eigendecay.estimators.classifier.pool_accuracy import REACH, Evidence
from eigendecay.estimators.classifier.search import Grid
from eigendecay.estimators.classifier.shares import row_weights
from eigendecay.estimators.forecasting.clustering import Clustering
from eigendecay.estimators.forecasting.curve_shape import progress
from eigendecay.theory.separation import separation_at

HORIZON = 1000
MOST_TYPICAL = 1.5


@dataclass(frozen=True)
class Learning:
    """Where the curve stands, the ``shape`` that it has on a ``grid``, and what sets its height.

    ``present`` is the accuracy that ``fit`` reports, then the two ends of its interval.
    """

    labels: int
    shares: FloatArray
    present: tuple[float, ...]
    graph_share: float
    clustering: Clustering | None
    grid: FloatArray
    shape: FloatArray

    @classmethod
    def of(cls, given: Examples, model: Fitted) -> Self:
        spectrum, selection, shares = given.spectrum, model.selection, model.class_shares
        assert shares is not None  # Only a model from an old file lacks them.
        if selection.accuracy is None or selection.accuracy_interval is None:
            present = _cross_validated(given, model, shares)
        else:
            present = selection.accuracy, *selection.accuracy_interval
        labels, width = given.X.shape
        grid = np.geomspace(len(shares), 10 * HORIZON * labels, 60)
        dimension = width if spectrum.rank > 0.9 * spectrum.moments.count else spectrum.rank
        shape = progress(spectrum.project(given.X), given.labels, dimension, grid)
        clustering = Clustering.of(given, model)
        return cls(labels, shares, present, selection.graph_share, clustering, grid, shape)

    @property
    def classes(self) -> float:
        """Guessing the largest class is as good as guessing among this many equal ones."""
        return float(1 / self.shares.max())

    @cached_property
    def start(self) -> FloatArray:
        return separation_at(self.present, self.classes)

    @cached_property
    def signal(self) -> float:
        """From 0 if the model does no better than chance, to 1 if it clearly does."""
        separation = float(separation_at(self.present[0], len(self.shares)))
        return float(np.tanh(max(separation, 0) / constants.FAINT_SEPARATION))

    @cached_property
    def terms(self) -> FloatArray | None:
        """What ``GAIN_WEIGHTS`` multiply.

        Accuracy tends towards the agreement between neighbours, which the labels' luck moves less.
        """
        if not (found := self.clustering):
            return None
        agreement = separation_at(min(found.agreement, 0.995), self.classes)
        imbalance = np.log(len(self.shares) / self.classes)
        return np.array([1, self.start[0], agreement, found.skew, imbalance, self.graph_share])

    def advance(self, sizes: Array, suggested: bool) -> FloatArray:
        """How far along the ``shape`` each size is. A well-chosen label counts for more than 1."""
        typicality = np.clip(self.clustering.typicality, 0, MOST_TYPICAL) if self.clustering else 0
        old, new = constants.TYPICAL_WORTH**typicality, constants.SUGGESTED_WORTH**suggested
        counts = np.append(self.labels, sizes)
        worth = old * np.minimum(counts, self.labels) + new * np.maximum(counts - self.labels, 0)
        reached = np.interp(np.log(worth), np.log(self.grid), self.shape)
        return np.asarray(reached[1:] - reached[0])

    def separations(self, sizes: Array, suggested: bool) -> FloatArray:
        """Rows of the expected, the low and the high separation at ``sizes``."""
        height = constants.GAIN if self.terms is None else self.terms @ constants.GAIN_WEIGHTS
        advance = self.advance(sizes, suggested)
        expected = self.start[0] + self.signal * np.clip(height, *constants.GAINS) * advance
        reach = np.hypot(
            (self.start - self.start[0])[:, None], REACH * constants.GAIN_DOUBT * advance
        )
        return np.asarray(expected + np.array([[0], [-1], [1]]) * reach)


def _cross_validated(given: Examples, model: Fitted, shares: FloatArray) -> tuple[float, ...]:
    """The ``present`` of a model that had too few repeated classes to tune on any held-out rows."""
    X, labels, graph_share = given.X, given.labels, model.selection.graph_share
    folds = training_folds(labels, fingerprints(X), shares)
    rows = np.nonzero(~folds)[1]
    if 2 * len(np.unique(labels[rows])) < len(shares):
        raise ValueError(
            "a forecast needs two different labelled rows in at least half the classes"
        )

    def held_out_logits(train: Array) -> FloatArray:
        fold = replace(given, X=X[train], labels=labels[train])
        return fit_classifier(fold, Grid(), graph_share > 0).logits(X[~train])

    scores = np.vstack([held_out_logits(train) for train in folds]).T
    held_out = HeldOut(labels[rows], row_weights(labels, shares)[rows])
    found = Evidence.of(
        given,
        lambda rows: model.logits(rows).T,
        held_out,
        scores,
        shares,
        graph_share,
        np.zeros(len(shares)),
    ).estimate()
    return found.accuracy, found.low, found.high
