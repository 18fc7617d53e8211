"""Exact nearest neighbours by cosine, in bounded memory."""

from typing import Any

import numpy as np

from eigendecay.arrays import Array, IntArray

BLOCK = 2**24
GROUP = 32


def unit(rows: Array) -> Array:
    """``rows`` at length 1. A row of zeros stays as it is."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return np.asarray(rows / np.where(lengths > 0, lengths, 1)[:, None])


def nearest(queries: Array, points: Array, count: int) -> IntArray:
    """Indices (queries, count) of the ``points`` with the largest inner products, best first."""
    step = max(1, BLOCK // len(points))
    blocks = (queries[start : start + step] for start in range(0, len(queries), step))
    return np.concatenate([_largest(block @ points.T, count) for block in blocks])


def averaging(found: IntArray, weights: Array, size: int) -> Any:
    """The sparse matrix (len(found), size) with ``weights`` in the columns ``found``."""
    from scipy.sparse import csr_array  # Slow to import, and a linear model predicts without it.

    values = np.broadcast_to(weights, found.shape).astype(np.float32).ravel()
    starts = np.arange(len(found) + 1) * found.shape[1]
    return csr_array((values, found.ravel(), starts), shape=(len(found), size))


def _largest(values: Array, count: int) -> IntArray:
    """The largest entries of a long row lie in the groups that have the largest maxima."""
    rows, width = values.shape
    groups = width // GROUP
    if groups > 4 * count:
        maxima = values[:, : groups * GROUP].reshape(rows, GROUP, groups).max(axis=1)
        best = np.argpartition(maxima, -count, axis=1)[:, -count:]
        members = (best[:, :, None] + groups * np.arange(GROUP)).reshape(rows, -1)
        columns = np.hstack([members, np.tile(np.arange(groups * GROUP, width), (rows, 1))])
        within = _largest(np.take_along_axis(values, columns, axis=1), count)
        return np.take_along_axis(columns, within, axis=1)
    columns = np.argpartition(values, -count, axis=1)[:, -count:]
    order = np.argsort(-np.take_along_axis(values, columns, axis=1), axis=1, kind="stable")
    return np.take_along_axis(columns, order, axis=1)
