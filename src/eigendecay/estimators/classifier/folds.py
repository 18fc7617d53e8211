"""Which labelled rows are held out together."""

import numpy as np

from eigendecay.arrays import Array, IntArray

FOLDS = 5
ENOUGH_ROWS = 1000


def fingerprints(rows: Array) -> Array:
    """A 64-bit number for each row, equal for rows that are equal in single precision."""
    bits = np.add(rows, 0.0, dtype=np.float32, order="C").view(np.uint32)  # -0.0 becomes 0.0
    weights = np.random.default_rng(0).integers(2**64, size=rows.shape[1], dtype=np.uint64)
    return np.asarray(np.einsum("ij,j->i", bits, weights | np.uint64(1)))


def training_folds(labels: IntArray, keys: Array) -> Array:
    """Stratified folds (folds, rows), true where a row is for training.

    Rows with equal ``keys`` stay together, so a copy never vouches for its original. A class's
    only row is never held out, so one label a class gives no folds. A large set gets only as
    many folds as hold out about a thousand rows.

    >>> training_folds(np.array([0, 0, 1, 1, 2]), np.arange(5)).astype(int)
    array([[0, 1, 0, 1, 1],
           [1, 0, 1, 0, 1]])
    """
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    sizes = np.bincount(labels[first])
    order = np.lexsort((first, labels[first]))
    order = order[sizes[labels[first[order]]] > 1]
    if not len(order):
        return np.ones((0, len(labels)), dtype=bool)
    count = max(min(FOLDS, sizes.max()), len(labels) // ENOUGH_ROWS)
    fold = np.full(len(first), -1)
    fold[order] = np.arange(len(order)) % count
    needed = min(count, -(-ENOUGH_ROWS * count // len(order)))
    return np.asarray(fold[group] != np.arange(needed)[:, None])
