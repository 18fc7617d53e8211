"""Moving the intercepts to suit the pool, once the model can count its classes.

The model may find more of a class in the pool than it was trained to expect. Either the class is
common, and its intercept should rise, or its few labels were easy ones, and it should fall. Small
surprises point to the second and large ones to the first, so each move is weighted by its odds.
"""

import numpy as np

from eigendecay.arrays import Array, FloatArray
from eigendecay.estimators import constants
from eigendecay.estimators.classifier.calibration import softmax
from eigendecay.estimators.classifier.graph import Votes, joint_logits
from eigendecay.estimators.classifier.pool import Pool
from eigendecay.estimators.classifier.problem import Head, Problem
from eigendecay.estimators.classifier.shares import mean_odds
from eigendecay.estimators.threads import threads_for

LEAST_ROWS = 3000
ROWS_PER_CLASS = 20
# Expectation maximisation goes on to chase the model's own errors, so it is stopped early.
FEW_STEPS = 3
MANY_STEPS = 10
SINKHORN_STEPS = 10


def pool_logits(head: Head, votes: Votes | None, pool: Pool) -> Array:
    """The logits (classes, rows) of enough of the pool to count its classes."""
    rows = pool.sample(max(LEAST_ROWS, ROWS_PER_CLASS * len(head.weights)))
    with threads_for(rows, len(head.weights)):
        return joint_logits(head, votes, pool.spectrum, rows)


def prior_shift(logits: Array, problem: Problem) -> tuple[FloatArray, FloatArray]:
    """What to add to the pool's ``logits``, and the classes' shares of the pool after that."""
    expected = problem.shares
    chances = softmax(np.maximum(logits - logits.max(axis=0), -30))
    surprise, farthest = (_surprise(chances, expected, n) for n in (FEW_STEPS, MANY_STEPS))
    noise = _noise(problem, logits.shape[1])
    # With few classes, a model splits the pool more evenly than it is.
    stretched = constants.SHIFT_BINARY_GAIN ** (2 / problem.classes) * _signal(noise) * surprise
    following = np.where(np.abs(stretched) < np.abs(farthest), stretched, farthest)
    evening = constants.SHIFT_EVENING * _evening(chances, expected)
    followed = _shares(chances, np.exp(following - following.max()))
    belief = _belief(surprise, noise, followed, problem)
    offsets = belief * following + (1 - belief) * evening
    return offsets - offsets.mean(), _shares(chances, np.exp(offsets - offsets.max()))


def _surprise(chances: Array, expected: FloatArray, steps: int) -> FloatArray:
    """The log of each class's share over its ``expected`` one, by expectation maximisation."""
    factors = np.ones(len(expected))
    for _ in range(steps):
        factors = _shares(chances, factors) / expected
    return np.asarray(np.log(factors) - np.log(factors).mean())


def _evening(chances: Array, expected: FloatArray) -> FloatArray:
    """The offsets under which the pool shows the ``expected`` shares, by Sinkhorn's scaling."""
    factors = np.ones(len(expected))
    for _ in range(SINKHORN_STEPS):
        factors *= np.clip(expected / _shares(chances, factors), 0.1, 10)
    return np.log(factors)


def _shares(chances: Array, factors: FloatArray) -> FloatArray:
    """The mean probability of each class, once its odds are multiplied by its factor."""
    factors = factors.astype(chances.dtype)
    totals = (factors * (chances @ (1 / (factors @ chances)))).astype(np.float64)
    return np.asarray(totals / totals.sum())


def _noise(problem: Problem, rows: int) -> FloatArray:
    """The variance of each surprise if the expected shares are right."""
    # Without held-out labels the probabilities are a guess, and as rough as from one label each.
    counts = np.bincount(problem.labels) if problem.held_out else np.ones(problem.classes)
    noise = constants.SHIFT_NOISE**2 + constants.SHIFT_LABEL_NOISE**2 / counts
    noise += (noise.mean() - noise) / (problem.classes - 1)  # One class's gain is others' loss.
    noise *= constants.SHIFT_BINARY_NOISE ** (2 / problem.classes)
    return np.asarray(noise + 1 / (problem.shares * rows))


def _signal(noise: FloatArray) -> FloatArray:
    """The part of each surprise's variance that is real, if the expected shares are wrong."""
    return constants.SHIFT_SIGNAL**2 / (constants.SHIFT_SIGNAL**2 + noise)


def _belief(
    surprise: FloatArray, noise: FloatArray, followed: FloatArray, problem: Problem
) -> float:
    """How likely the ``followed`` shares are. Uneven expected ones already rest on evidence.

    A model that confuses classes can be surprised by any amount. So its own count is only so much
    evidence, which grows with the labels, and the class means give a second opinion.
    """
    expected = problem.shares
    signal, free = _signal(noise), 1 - 1 / len(noise)
    evidence = np.sum(surprise**2 * signal / noise + free * np.log1p(-signal)) / 2
    both = np.array([expected, followed])
    (means,) = np.diff(mean_odds(problem.rows, problem.labels, problem.spectrum, both))
    most = constants.SHIFT_MOST_EVIDENCE * np.sqrt(len(problem.labels) / problem.classes)
    evidence = min(evidence, most) + means
    log_odds = constants.SHIFT_EVIDENCE * evidence - np.log(constants.SHIFT_ODDS)
    return float(np.exp(-np.logaddexp(0, -log_odds) - np.log(expected).var()))
