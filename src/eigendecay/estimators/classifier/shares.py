"""The classes' shares of the pool to train for, before there is a model to count them with.

The labels show them only if they were drawn at random. People also label a few rows of each class,
and then more of whichever they like. So the shares are taken as ``counts ** t``, from equal at
``t = 0`` to the labels' own at 1. The right shares make the class means average to the pool's
mean, and that weighs the values of ``t``. So does a tie among most of the counts, which a random
draw would seldom give.
"""

import math

import numpy as np

from eigendecay.arrays import Array, FloatArray, IntArray
from eigendecay.estimators import constants
from eigendecay.estimators.classifier.calibration import softmax
from eigendecay.estimators.spectrum.covariance import Spectrum

POWERS = np.linspace(0, 1, 11)
LARGEST_QUOTA = 20


def pool_shares(coordinates: Array, labels: IntArray, spectrum: Spectrum) -> FloatArray:
    """The classes' shares, from the labelled rows' ``coordinates`` on the pool's principal axes."""
    counts = np.bincount(labels)
    if counts.min() == counts.max():
        return counts / len(labels)
    if is_mostly_labelled(spectrum, labels):
        by_quota = _quota_odds(counts) > constants.PURE_DRAW_ODDS
        sizes = np.ones(len(counts)) if by_quota else counts + constants.PRIOR_LABELS_PER_CLASS
        return np.asarray(sizes / sizes.sum())
    candidates = softmax(np.outer(POWERS, np.log(counts)), axis=1)
    log_odds = constants.PURE_DRAW_ODDS * np.isin(POWERS, (0, 1))
    log_odds += _quota_odds(counts) * (POWERS == 0)
    log_odds += mean_odds(coordinates, labels, spectrum, candidates)
    return np.asarray(softmax(log_odds) @ candidates)


def is_mostly_labelled(spectrum: Spectrum, labels: IntArray) -> bool:
    """Whether the pool is little more than the labelled rows, and so says nothing of its own."""
    return spectrum.moments.count < 2 * len(labels)


def _quota_odds(counts: IntArray) -> float:
    """The log odds against a random draw giving so many classes the very same few labels."""
    tally = np.bincount(counts)[: LARGEST_QUOTA + 1]
    quota, tied = int(tally.argmax()), int(tally.max())
    if 2 * tied <= len(counts):
        return 0.0
    log_poisson = quota * math.log(quota) - quota - math.lgamma(quota + 1)
    return max(-(tied - 1) * log_poisson - math.log(math.comb(len(counts), tied)), 0.0)


def mean_odds(
    coordinates: Array, labels: IntArray, spectrum: Spectrum, candidates: FloatArray
) -> FloatArray:
    """For each row of shares, the log odds that the class means miss the pool's by noise alone.

    Wrong shares would add some of the variance between classes, which the leading modes hold.
    """
    counts, tail = np.bincount(labels), constants.SHARE_TAIL
    modes = min(spectrum.rank, len(counts) + constants.SHARE_MODES)
    white = coordinates[:, :modes] / np.sqrt(spectrum.eigenvalues[:modes])
    misses = np.square((candidates / counts)[:, labels] @ white)
    between = constants.SHARE_BETWEEN / (1 + (np.arange(modes) / len(counts)) ** 2)
    noise = np.outer(candidates**2 @ (1 / counts), 1 - between)
    right, wrong = (
        np.log(variance).sum(axis=1)
        + (modes + tail) * np.log(tail + (misses / variance).sum(axis=1))
        for variance in (noise, noise + np.outer(np.square(candidates).sum(axis=1), between))
    )
    return np.asarray((wrong - right) / 2)


def row_weights(
    labels: IntArray, shares: FloatArray, power: float = 1.0, relative: FloatArray | float = 1.0
) -> Array:
    """Weights that give the classes these shares, and add up to the rows that they are worth.

    ``relative`` weighs the rows of a class against each other.

    >>> row_weights(np.array([0, 0, 0, 1]), np.array([0.5, 0.5]))
    array([0.5, 0.5, 0.5, 1.5], dtype=float32)
    """
    weights = (shares / np.bincount(labels))[labels] ** power * relative
    return np.asarray(weights * (weights.sum() / (weights @ weights)), np.float32)


def training_weights(labels: IntArray, shares: FloatArray, relative: FloatArray) -> Array:
    """Stronger ``row_weights``, for a fit that nearly interpolates and so heeds weights little."""
    per_class = float(row_weights(labels, shares).sum()) / len(shares)
    excess = constants.WEIGHT_EXCESS / (1 + (per_class - 1) / constants.WEIGHT_EXCESS_HALVES_AT)
    return row_weights(labels, shares, 1 + excess, relative)
