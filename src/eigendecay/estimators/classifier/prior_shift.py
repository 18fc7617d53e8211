"""Moving the intercepts to suit the pool, once the model can count its classes.

The model may find more of a class in the pool than it was trained to expect. Either the class is
common, and its intercept should rise, or its few labels were easy ones, and it should fall. Small
surprises point to the second and large ones to the first, so each move is weighted by its odds.
"""

import numpy as np

from eigendecay.arrays import Array, FloatArray, IntArray
from eigendecay.estimators import constants
from eigendecay.estimators.classifier.calibration import softmax

EM_STEPS = 3
SINKHORN_STEPS = 10


def prior_shift(
    logits: Array, expected: FloatArray, counts: IntArray
) -> tuple[FloatArray, FloatArray]:
    """What to add to the pool's ``logits`` (classes, rows), and the classes' shares after that.

    The model was trained for the ``expected`` shares, on ``counts`` labels.
    """
    chances = softmax(np.maximum(logits - logits.max(axis=0), -30))
    factors = np.ones(len(expected))
    for _ in range(EM_STEPS):  # More steps would chase the model's own errors.
        factors = _shares(chances, factors) / expected
    surprise = np.log(factors) - np.log(factors).mean()

    factors = np.ones(len(expected))
    for _ in range(SINKHORN_STEPS):
        factors *= np.clip(expected / _shares(chances, factors), 0.1, 10)
    evening = constants.SHIFT_EVENING * np.log(factors)

    few = 2 / len(expected)
    noise = constants.SHIFT_NOISE**2 + constants.SHIFT_LABEL_NOISE**2 / counts
    noise += (noise.mean() - noise) / (len(noise) - 1)  # What one class gains, the others lose.
    noise = noise * constants.SHIFT_BINARY_NOISE**few + 1 / (expected * logits.shape[1])
    following = constants.SHIFT_BINARY_GAIN**few * _signal(noise) * surprise
    belief = _belief(surprise, noise, expected)
    offsets = belief * following + (1 - belief) * evening
    return offsets - offsets.mean(), _shares(chances, np.exp(offsets - offsets.max()))


def _shares(chances: Array, factors: FloatArray) -> FloatArray:
    """The mean probability of each class, once its odds are multiplied by its factor."""
    factors = factors.astype(chances.dtype)
    totals = (factors * (chances @ (1 / (factors @ chances)))).astype(np.float64)
    return np.asarray(totals / totals.sum())


def _signal(noise: FloatArray) -> FloatArray:
    """The part of each surprise's variance that is real, if the expected shares are wrong."""
    return constants.SHIFT_SIGNAL**2 / (constants.SHIFT_SIGNAL**2 + noise)


def _belief(surprise: FloatArray, noise: FloatArray, expected: FloatArray) -> float:
    """How likely the ``expected`` shares are to be wrong. Uneven ones already rest on evidence."""
    signal, free = _signal(noise), 1 - 1 / len(noise)
    evidence = np.sum(surprise**2 * signal / noise + free * np.log1p(-signal)) / 2
    log_odds = constants.SHIFT_EVIDENCE * evidence - np.log(constants.SHIFT_ODDS)
    return float(np.exp(-np.logaddexp(0, -log_odds) - np.log(expected).var()))
