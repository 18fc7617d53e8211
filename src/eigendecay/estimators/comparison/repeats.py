"""Rows that repeat another. Across folds, they would put test rows among the training rows."""

import warnings

import numpy as np

from eigendecay.arrays import Array, IntArray

HARMLESS = 0.01  # of the rows
MOST_COPIES = 10  # More equal rows than this are a feature of the data, such as a dead encoder's 0.


def without_repeats(X: Array, numbers: IntArray) -> IntArray:
    """The row ``numbers``, less those that repeat an earlier row, if there are enough to matter.

    Discrete features also repeat in fresh rows, so they stay. They show by rows that agree in half
    their columns and differ in the rest.
    """
    _, first, group, counts = np.unique_all(_hashes(X, numbers))
    kept = counts[group] > MOST_COPIES
    kept[first] = True
    if (~kept).sum() <= HARMLESS * len(kept):
        return numbers
    if len(np.unique(_hashes(X[:, 1::2], numbers[first]))) < (1 - HARMLESS) * len(first):
        return numbers
    warnings.warn(
        f"{(~kept).sum():,} of {len(kept):,} labelled rows repeat an earlier row, and are left out"
        " so that no test row is trained on",
        stacklevel=3,
    )
    return numbers[kept]


def _hashes(X: Array, numbers: IntArray) -> IntArray:
    """Exact, since rows with a large offset can be equal in single precision and still differ."""
    return np.array([hash(X[number].tobytes()) for number in numbers], np.int64)
