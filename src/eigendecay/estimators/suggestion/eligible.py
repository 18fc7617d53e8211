"""The rows that are worth a person's time."""

import numpy as np

from eigendecay.arrays import Array, IntArray, row_blocks
from eigendecay.estimators.classifier.folds import fingerprints
from eigendecay.estimators.spectrum.outliers import Fence
from eigendecay.estimators.suggestion.progress import Progress

# With this many features, a row of one repeated value is a failed embedding, not a coincidence.
WIDE = 16


def outliers_among(rows: Array, progress: Progress) -> IntArray:
    """The rows that ``PMPClassifier`` would leave out of its pool."""
    return Fence.around(rows).admitting(rows[progress.labelled], progress.labels).outside(rows)


def eligible(rows: Array, seen: IntArray, outliers: IntArray) -> IntArray:
    """The first of each set of equal rows, unless it is blank, an outlier or has been seen."""
    keys, allowed = np.empty(len(rows), np.uint64), np.empty(len(rows), bool)
    for block in row_blocks(rows, 2**16):
        part = np.asarray(rows[block], np.float32)
        keys[block], allowed[block] = fingerprints(part), (part != part[:, :1]).any(axis=1)
    allowed |= rows.shape[1] < WIDE
    allowed[outliers] = False
    first = np.sort(np.unique(keys, return_index=True)[1])
    return first[allowed[first] & ~np.isin(keys[first], keys[seen])]
