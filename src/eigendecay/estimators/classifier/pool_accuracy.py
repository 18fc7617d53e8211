"""A model's accuracy on the pool, however its labels were chosen.

Held-out accuracy describes the labelled rows, which may be harder or easier than the others. But
those rows also show how often an answer is right at a given confidence, and that carries over. So
the estimate starts from the calibrated model's mean confidence on the pool. Accuracies are
combined as probits.
"""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np

from eigendecay.arrays import Array, FloatArray
from eigendecay.estimators import constants
from eigendecay.estimators.classifier.calibration import HeldOut, softmax
from eigendecay.estimators.classifier.examples import Examples
from eigendecay.estimators.classifier.folds import fingerprints
from eigendecay.estimators.classifier.pool import Pool

# SciPy is slow to import, and a linear model predicts without it.
ndtr, ndtri = np.vectorize(NormalDist().cdf), np.vectorize(NormalDist().inv_cdf)

COVERAGE = 0.8
REACH = float(ndtri((1 + COVERAGE) / 2))
MOST_ROWS = 2000
LEAST_ROWS = 100
LEAST_SUSPECT_ROWS = 30
LEAST_SUSPECT_PER_CLASS = 10


@dataclass(frozen=True)
class Estimate:
    """The ``accuracy`` and its 80% interval. ``too_neat`` labels look like a model's own output."""

    accuracy: float
    low: float
    high: float
    too_neat: bool


@dataclass(frozen=True)
class Evidence:
    """What a fit shows of its accuracy. The first five are probits, ``steadiness`` in logs.

    ``confidence`` and ``steadiness`` are the model's on the pool. ``expected`` is its confidence
    on the held-out labels, which are worth so many ``rows``, and ``correct`` its accuracy there.
    ``chance`` is the largest class's share. ``singles`` is the share of the labels that are alone
    in their class, which is about the share of the pool whose class has no label.
    """

    confidence: float
    steadiness: float
    expected: float
    correct: float
    chance: float
    rows: float
    labels: int
    classes: int
    singles: float
    graph_share: float

    @classmethod
    def of(
        cls,
        given: Examples,
        logits: Callable[[Array], Array],
        held_out: HeldOut,
        scores: Array,
        shares: FloatArray,
        graph_share: float,
        preference: FloatArray,
    ) -> Self:
        """From a model's calibrated ``logits`` and its folds' ``scores``, both (classes, rows).

        The model answers after adding its ``preference`` for each class. If the pool has hardly
        any unlabelled rows, the held-out rows stand in for them.
        """
        rows, others = float(held_out.weights.sum()), unlabelled(given, MOST_ROWS)
        pooled = logits(others) if len(others) else scores
        weights = np.ones(len(others)) if len(others) else held_out.weights.astype(np.float64)
        weights /= weights.sum()
        return cls(
            confidence=probit(weights @ _confidence(pooled, preference), MOST_ROWS),
            steadiness=np.log(max(probit(weights @ _steadiness(pooled), MOST_ROWS), 0.1)),
            expected=probit(held_out.mean(_confidence(scores, preference)), rows),
            correct=probit(held_out.accuracy(scores + preference[:, None]), rows),
            chance=probit(shares.max(), MOST_ROWS),
            rows=rows,
            labels=len(given.labels),
            classes=len(shares),
            singles=float(np.sum(np.bincount(given.labels) == 1) / len(given.labels)),
            graph_share=graph_share,
        )

    @property
    def scarcity(self) -> float:
        """From 1 without held-out rows to 0 with very many."""
        return constants.SCARCE_ROWS / (constants.SCARCE_ROWS + self.rows)

    @property
    def measured(self) -> float:
        """The confidence on the pool, less the overconfidence that enough labels have shown."""
        return self.confidence + (1 - self.scarcity) * (self.correct - self.expected)

    @property
    def corrections(self) -> FloatArray:
        """The terms that ``ACCURACY_WEIGHTS`` multiply. All fade as the labels grow."""
        thinness = np.sqrt(self.classes / self.labels)
        fading = [1, self.confidence, self.steadiness, self.chance, thinness, self.graph_share]
        return np.append(self.scarcity * np.array(fading), self.singles)

    @property
    def doubt(self) -> float:
        """The estimate's standard error. It grows where the labelled rows are unlike the pool."""
        noise = np.hypot(constants.ROW_DOUBT, constants.CLASS_DOUBT / np.sqrt(self.classes))
        shift = constants.UNLIKE_DOUBT * (self.confidence - self.expected)
        return float(np.hypot(noise / np.sqrt(self.rows + 10), shift))

    @property
    def label_free(self) -> FloatArray:
        """The terms of an estimate that trusts no label."""
        return np.array([1, self.steadiness, ndtri(1 / self.classes)])

    @property
    def neatness(self) -> float:
        """How much better the labels fit than true ones do on such a pool, beyond their noise.

        True classes that a model tells apart well leave few rows near its boundaries. A model's
        own predictions can be learnt however crowded the boundaries are.
        """
        if self.rows < LEAST_SUSPECT_ROWS or self.labels < LEAST_SUSPECT_PER_CLASS * self.classes:
            return -np.inf
        usual = self.label_free @ constants.USUAL_WEIGHTS
        # Easy true tasks often beat the usual accuracy, so gaps near the top count for less.
        found, usual = ndtri(constants.NEATNESS_TOP * ndtr([self.expected, usual]))
        return float(found - usual - constants.NEATNESS_NOISE / np.sqrt(self.rows))

    def estimate(self) -> Estimate:
        """Labels that are too neat lower only the interval's lower end, since they may be true."""
        centre = self.measured + self.corrections @ constants.ACCURACY_WEIGHTS
        bottom, top = centre - REACH * self.doubt, centre + REACH * self.doubt
        fed_back = self.label_free @ constants.FED_BACK_WEIGHTS - REACH * constants.FED_BACK_DOUBT
        suspicion = ndtr((self.neatness - constants.MOST_NEATNESS) / constants.NEATNESS_DOUBT)
        bottom += suspicion * min(fed_back - bottom, 0)
        accuracy, low, high = ndtr([centre, bottom, top]).tolist()
        return Estimate(accuracy, low, high, too_neat=bool(suspicion > 0.5))


def unlabelled(given: Examples, most: int) -> Array:
    """The unlabelled ones among ``most`` rows of the pool, or none if they are too few."""
    if not isinstance(given.pool, Pool):
        return given.X[:0]
    rows = given.pool.sample(most)
    rows = rows[~np.isin(fingerprints(rows), fingerprints(given.X))]
    return rows if len(rows) >= LEAST_ROWS else rows[:0]


def probit(share: float | Array, rows: float) -> float:
    """Of a ``share`` of some ``rows``. Half a row more on each side keeps it finite."""
    return float(ndtri((share * rows + 0.5) / (rows + 1)))


def _confidence(logits: Array, preference: FloatArray) -> Array:
    """The probability of each row's answer."""
    answers = np.argmax(logits + preference[:, None], axis=0)
    return np.asarray(softmax(logits)[answers, np.arange(len(answers))])


def _steadiness(logits: Array) -> FloatArray:
    """The chance that each answer survives noise as large as the scatter of answers like it."""
    centred, answers = logits - logits.mean(axis=0), logits.argmax(axis=0)
    members = answers == np.arange(len(logits))[:, None]
    means = centred @ members.T / np.maximum(members.sum(axis=1), 1)
    scatter = np.sqrt(np.square(centred - means[:, answers]).sum(axis=0).mean() / (len(logits) - 1))
    second, first = np.partition(logits, -2, axis=0)[-2:]
    return np.asarray(ndtr((first - second) / (scatter or 1.0)))
