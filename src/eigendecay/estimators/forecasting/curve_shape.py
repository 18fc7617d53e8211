"""How much more of the labels a linear classifier will explain, by the learning-curve theory.

A few labels cannot give the target's power mode by mode. So the ratio of between-class to
within-class variance in the pool's ``i``-th principal mode is taken to be ``top * i ** -alpha``,
and an analysis of variance in each mode weighs the candidates for ``top`` and ``alpha``.
"""

import numpy as np

from eigendecay.arrays import FloatArray, IntArray
from eigendecay.estimators import constants
from eigendecay.estimators.classifier.calibration import softmax
from eigendecay.theory.curves import learning_curve

TOPS = np.geomspace(0.03, 100, 25)
ALPHAS = np.linspace(1.0, 2.5, 7)
CANDIDATES = 30
USUAL_DIMENSION = 384


def progress(
    coordinates: FloatArray, labels: IntArray, dimension: int, sizes: FloatArray
) -> FloatArray:
    """How well ridge regression's scores correlate with the labels at each size.

    ``coordinates`` (rows, modes) are the labelled rows' in the pool's principal modes, and
    ``dimension`` is the number of modes that more rows would reveal. The unit is the same task's
    rise from 4 to 50 labels per class in a usual dimension, so few modes mean little progress.
    """
    ranks = np.arange(1.0, max(dimension, USUAL_DIMENSION) + 1)
    ratios = (TOPS[:, None, None] * ranks ** -ALPHAS[:, None]).reshape(-1, len(ranks))
    evidence = _log_likelihood(coordinates, labels, ratios[:, : coordinates.shape[1]])
    best = np.argsort(-evidence)[:CANDIDATES]
    weights = softmax(evidence[best] / constants.MODE_REDUNDANCY)
    classes = int(labels.max()) + 1

    def curve(modes: int, at: FloatArray) -> FloatArray:
        return np.asarray(
            weights @ [_correlation(r[:modes], classes - 1, at) for r in ratios[best]]
        )

    few, many = curve(USUAL_DIMENSION, classes * np.array([4.0, 50.0]))
    return curve(dimension, sizes) / max(many - few, constants.LEAST_RISE)


def _log_likelihood(coordinates: FloatArray, labels: IntArray, ratios: FloatArray) -> FloatArray:
    """Of each row of ``ratios``, from every mode's F statistic under random class means."""
    n, counts = len(labels), np.bincount(labels)
    centred = coordinates - coordinates.mean(axis=0)
    sums = np.zeros((len(counts), centred.shape[1]))
    np.add.at(sums, labels, centred)
    between = (sums**2 / counts[:, None]).sum(axis=0)
    within = np.maximum(np.square(centred).sum(axis=0) - between, 0)
    inflation = 1 + ratios * (n - counts @ counts / n) / (len(counts) - 1)
    total = within + between / inflation + np.finfo(float).tiny
    return np.asarray(-((len(counts) - 1) * np.log(inflation) + (n - 1) * np.log(total)).sum(1) / 2)


def _correlation(ratio: FloatArray, outputs: int, sizes: FloatArray) -> FloatArray:
    """At the best spectrum and ridge, which are the target's own power and noise."""
    power = ratio / (1 + ratio) / outputs
    power *= min(1.0, constants.MOST_EXPLAINED / power.sum())
    noise = 1 - power.sum()
    error = learning_curve(power, power, sizes, ridge=noise, noise=noise).error
    return np.asarray(np.sqrt(np.maximum(power.sum() - error, 0)))
