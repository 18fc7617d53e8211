"""Judging scores on held-out labels, and turning them into probabilities by one temperature."""

from dataclasses import dataclass

import numpy as np

from eigendecay.arrays import Array, IntArray
from eigendecay.estimators import constants
from eigendecay.estimators.classifier.solvers import warn_unconverged

MAX_STEPS = 30


def softmax(scores: Array, axis: int = 0) -> Array:
    odds = scores - scores.max(axis=axis, keepdims=True)
    np.exp(odds, out=odds)
    odds /= odds.sum(axis=axis, keepdims=True)
    return np.asarray(odds)


def spread(scores: Array) -> float:
    """The root mean square difference of ``scores`` (classes, rows) from each row's mean."""
    return float(np.sqrt(scores.var(axis=0).mean())) or 1.0


def narrowing(classes: int) -> float:
    """With few classes, a narrower spread of logits already means a confident answer."""
    return float(min(classes / 10, 1) ** constants.NARROWING)


@dataclass(frozen=True)
class HeldOut:
    """The held-out rows' labels, and how many rows each counts for. Scores are (classes, rows)."""

    labels: IntArray
    weights: Array

    def __len__(self) -> int:
        return len(self.labels)

    def sharpness(self, scores: Array) -> float:
        """The most probable factor from ``scores`` to logits.

        The prior keeps it finite when every row is right, and positive when most are wrong.
        """
        unit, precision = spread(scores), constants.SPREAD_DOUBT**-2
        gaps = (scores - scores[self.labels, np.arange(len(self))]) / unit
        centre = level = float(np.log(constants.TYPICAL_SPREAD * narrowing(len(scores))))
        for _ in range(MAX_STEPS):
            logits = gaps * float(np.exp(level))
            weighted = softmax(logits) * logits
            means = weighted.sum(axis=0)
            variances = np.einsum("cn,cn->n", weighted, logits) - means**2
            slope = means @ self.weights
            bend = variances @ self.weights + max(slope, 0) + precision
            step = float(np.clip((slope + (level - centre) * precision) / bend, -1, 1))
            level -= step
            if abs(step) < 0.01:
                break
        else:
            warn_unconverged("the calibration", MAX_STEPS, "probabilities may be off")
        return float(np.exp(level)) / unit

    def brier(self, logits: Array) -> float:
        """The mean squared distance from the probabilities to the truth, from 0 (best) to 2."""
        errors = softmax(logits)
        errors[self.labels, np.arange(len(self))] -= 1
        return self.mean(np.einsum("cn,cn->n", errors, errors))

    def misfit(self, brier: float) -> float:
        """Minus the log likelihood of errors of unknown size, counting one more row as a miss."""
        rows = float(self.weights.sum())
        return rows / 2 * float(np.log(brier + 2 / rows))

    def accuracy(self, scores: Array) -> float:
        return self.mean(scores.argmax(axis=0) == self.labels)

    def beats_guessing(self, scores: Array) -> bool:
        """Whether the mean recall is clearly above a guess's, or at least halfway from it to 1.

        The margin is wide, since these scores are the best of many that were tried.
        """
        counts = np.bincount(self.labels)[self.labels]
        weights = 1 / counts / np.sum(1 / counts)
        centred = scores - (scores @ weights)[:, None]  # A rare class can be ranked well and lose.
        chance = 1 / len(scores)
        error = np.sqrt(chance * (1 - chance) * (weights @ weights))
        recall = (centred.argmax(axis=0) == self.labels) @ weights
        return bool(recall - chance > min(3.5 * error, (1 - chance) / 2))

    def mean(self, values: Array) -> float:
        return float(np.average(values, weights=self.weights.astype(np.float64)))
