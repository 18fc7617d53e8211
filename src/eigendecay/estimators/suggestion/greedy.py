"""Two greedy ways to choose rows: those that cover the rest, and those far from the rest."""

import numpy as np

from eigendecay.arrays import Array, IntArray

BATCH = 32


def covering(similarity: Array, covered: Array, weights: Array, count: int) -> IntArray:
    """Rows of ``similarity`` that in turn add most to ``weights @ maximum(covered, row)``.

    This is facility location. A row's gain only falls as others are chosen, so an old gain is an
    upper bound, and only the leading ones are computed again.

    >>> similarity = np.array([[1, 0.9, 0], [0.8, 1, 0], [0, 0, 1]])
    >>> covering(similarity, np.zeros(3), np.ones(3), 2)
    array([0, 2])
    """
    gains, chosen = np.full(len(similarity), np.inf), np.empty(count, np.int64)
    for turn in range(count):
        stale = gains > -np.inf
        while stale[best := gains.argmax()]:
            rows = np.flatnonzero(stale)
            rows = rows[np.argpartition(-gains[rows], min(BATCH, len(rows)) - 1)[:BATCH]]
            excess = similarity[rows] - covered
            gains[rows], stale[rows] = np.maximum(excess, 0, out=excess) @ weights, False
        chosen[turn], gains[best] = best, -np.inf
        covered = np.maximum(covered, similarity[best])
    return chosen


def farthest(points: Array, taken: Array, count: int) -> IntArray:
    """The ``points`` that are in turn farthest from those in the mask ``taken``, and each other.

    >>> farthest(np.array([[0.0], [1.0], [5.0], [9.0]]), np.array([True, False, False, False]), 2)
    array([3, 2])
    """
    free, chosen = np.flatnonzero(~taken), np.empty(count, np.int64)
    others, squares = points[free], np.einsum("ij,ij->i", points, points)

    def gaps_to(rows: IntArray) -> Array:
        """Each free point's squared distance to the nearest of ``rows``."""
        gaps = others @ (-2 * points[rows].T)
        gaps += squares[rows]
        return np.asarray(gaps.min(axis=1) + squares[free])

    gaps = gaps_to(np.flatnonzero(taken))
    for turn in range(count):
        chosen[turn] = best = gaps.argmax()
        gaps = np.minimum(gaps, gaps_to(free[[best]]))
        gaps[best] = -np.inf
    return free[chosen]
