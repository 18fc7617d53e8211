"""Which labelled rows are held out together."""

from typing import NamedTuple, Self

import numpy as np

from eigendecay.arrays import Array, FloatArray, IntArray

FOLDS = 5
ENOUGH_ROWS = 1000


def fingerprints(rows: Array) -> Array:
    """A 64-bit number for each row, equal for rows that are equal in single precision."""
    bits = np.add(rows, 0.0, dtype=np.float32, order="C").view(np.uint32)  # -0.0 becomes 0.0
    weights = np.random.default_rng(0).integers(2**64, size=rows.shape[1], dtype=np.uint64)
    return np.asarray(np.einsum("ij,j->i", bits, weights | np.uint64(1)))


def training_folds(labels: IntArray, keys: Array, shares: FloatArray | None = None) -> Array:
    """Stratified folds (folds, rows), true where a row is for training.

    Rows with equal ``keys`` stay together, so a copy never vouches for its original. Every fold
    trains on every class, so one label per class gives no folds. A large set gets only as many
    folds as hold out about a thousand rows.

    >>> training_folds(np.array([0, 0, 1, 1, 2]), np.arange(5)).astype(int)
    array([[0, 1, 0, 1, 1],
           [1, 0, 1, 0, 1]])
    """
    return _folds(labels, _Distinct.of(labels, keys), shares)


def validation_folds(labels: IntArray, keys: Array, shares: FloatArray) -> Array:
    """The ``training_folds``, or none if their held-out rows would not stand for the pool.

    For that they need two classes, and three quarters of the pool by the classes' ``shares``.
    Otherwise the best setting would be whichever favours the classes that have several rows.
    """
    distinct = _Distinct.of(labels, keys)
    folds, several = _folds(labels, distinct, shares), distinct.sizes > 1
    return folds if several.sum() > 1 and shares @ several > 0.749 else folds[:0]


class _Distinct(NamedTuple):
    """Each group of copies' ``first`` row, each row's ``group``, and the groups per class."""

    first: IntArray
    group: IntArray
    sizes: IntArray

    @classmethod
    def of(cls, labels: IntArray, keys: Array) -> Self:
        _, first, group = np.unique(keys, return_index=True, return_inverse=True)
        return cls(first, group, np.bincount(labels[first], minlength=labels.max() + 1))


def _folds(labels: IntArray, distinct: _Distinct, shares: FloatArray | None) -> Array:
    first, group, sizes = distinct
    order = np.lexsort((first, labels[first]))
    order = order[sizes[labels[first[order]]] > 1]
    if not len(order):
        return np.ones((0, len(labels)), dtype=bool)
    # More folds than a typical class has rows would hold out some classes while others stay whole.
    mass = sizes if shares is None else shares
    typical = np.quantile(sizes, 0.5, weights=mass, method="inverted_cdf")
    count = max(min(FOLDS, max(int(typical), 2)), len(labels) // ENOUGH_ROWS)
    fold = np.full(len(first), -1)
    fold[order] = np.arange(len(order)) % count
    needed = min(count, -(-ENOUGH_ROWS * count // len(order)))
    train = fold[group] != np.arange(needed)[:, None]
    for used in train:  # Copies under other labels can take all of a class's rows with them.
        lost = np.bincount(labels, used) == 0
        used |= np.isin(group, group[lost[labels]])
    return np.asarray(train[~train.all(axis=1)])
