"""One round of suggestions."""

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import IntArray, check_finite, feature_matrix
from eigendecay.estimators.classifier.folds import fingerprints
from eigendecay.estimators.classifier.graph import Graph
from eigendecay.estimators.classifier.pool import Pool
from eigendecay.estimators.suggestion.coverage import cover

MOST_ROWS = 6000


def suggest(
    X: ArrayLike, count: int, labelled: ArrayLike = (), y: ArrayLike | None = None, seed: int = 0
) -> IntArray:
    """The numbers of ``count`` rows of ``X`` to label next, other than the rows ``labelled``."""
    rows, done = feature_matrix("X", X), np.asarray(labelled, dtype=np.int64)
    check_finite("X", rows)
    others = np.setdiff1d(np.arange(len(rows)), done)
    numbers = np.append(done, np.random.default_rng(seed).permutation(others)[:MOST_ROWS])
    numbers = numbers[np.sort(np.unique(fingerprints(rows[numbers]), return_index=True)[1])]
    pool = Pool(rows[numbers])
    numbers = np.delete(numbers, pool.spectrum.outliers)
    nodes = Graph(pool, 10).nodes.astype(np.float32)
    similarity = np.exp(2 * (nodes @ nodes.T - 1))
    is_done = np.isin(numbers, done)
    covered = similarity[is_done].max(axis=0, initial=0)
    free = np.flatnonzero(~is_done)
    return numbers[cover(similarity, covered, np.ones_like(covered), free, min(count, len(free)))]
