"""From scores to probabilities: one temperature, fitted on held-out rows."""

import numpy as np

from eigendecay.arrays import Array, IntArray

# The prior on the spread of calibrated logits: its median, and the deviation of its logarithm.
TYPICAL_SPREAD = 1.5
SPREAD_DOUBT = 0.6
# The spread where nothing can be held out, so that each class was learnt from one row.
ONE_ROW_SPREAD = 1.1


def softmax(scores: Array, axis: int = 0) -> Array:
    odds = np.exp(scores - scores.max(axis=axis, keepdims=True))
    odds /= odds.sum(axis=axis, keepdims=True)
    return np.asarray(odds)


def spread(scores: Array) -> float:
    """The root mean square difference of ``scores`` (classes, rows) from each row's mean."""
    return float(np.sqrt(scores.var(axis=0).mean())) or 1.0


def sharpness(scores: Array, labels: IntArray) -> float:
    """The most probable factor from held-out ``scores`` (classes, rows) to logits.

    The prior keeps it finite when every row is right, and positive when most are wrong.
    """
    unit = spread(scores)
    gaps = (scores - scores[labels, np.arange(len(labels))]) / unit
    centre = level = float(np.log(TYPICAL_SPREAD))
    for _ in range(30):
        logits = gaps * float(np.exp(level))
        weighted = softmax(logits) * logits
        means = weighted.sum(axis=0)
        slope = means.sum() + (level - centre) / SPREAD_DOUBT**2
        bend = np.vdot(weighted, logits) - means @ means + max(means.sum(), 0) + SPREAD_DOUBT**-2
        level -= (step := float(np.clip(slope / bend, -1, 1)))
        if abs(step) < 0.01:
            break
    return float(np.exp(level)) / unit


def brier(logits: Array, labels: IntArray) -> float:
    """The mean squared distance from the probabilities to the truth: 0 is perfect, 2 the worst."""
    errors = softmax(logits)
    errors[labels, np.arange(len(labels))] -= 1
    return float(np.vdot(errors, errors)) / len(labels)
