"""Greedy coverage: the rows that leave every other row most similar to a chosen one."""

import heapq

import numpy as np

from eigendecay.arrays import Array, IntArray


def cover(
    similarity: Array, covered: Array, weights: Array, free: IntArray, count: int
) -> IntArray:
    """``count`` of the rows ``free``, each adding most to ``weights @ max(covered, similarity)``.

    A row's gain only falls as others are chosen, so it is computed again only when it leads.
    """
    queue = [(-np.inf, int(row), -1) for row in free]
    chosen: list[int] = []
    while len(chosen) < count:
        _, row, age = heapq.heappop(queue)
        if age == len(chosen):
            chosen.append(row)
            covered = np.maximum(covered, similarity[row])
        else:
            gain = float(np.maximum(similarity[row] - covered, 0) @ weights)
            heapq.heappush(queue, (-gain, row, len(chosen)))
    return np.array(chosen, dtype=np.int64)
