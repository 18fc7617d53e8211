"""What has been labelled so far, checked."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import Array, IntArray, untensored
from eigendecay.estimators.classifier.examples import encode_labels
from eigendecay.files.labels.missing import is_missing


@dataclass(frozen=True)
class Progress:
    """The numbers of the rows ``seen``, and of those that got a label, with their ``labels``.

    A label is a class's place among the classes.
    """

    seen: IntArray
    labelled: IntArray
    labels: IntArray

    @classmethod
    def of(cls, rows: int, labelled: ArrayLike, y: ArrayLike | None, missing_label: object) -> Self:
        seen = _row_numbers(np.asarray(untensored(labelled)), rows)
        if y is None:
            return cls(seen, seen[:0], seen[:0])
        if (values := np.asarray(untensored(y))).shape != seen.shape:
            raise ValueError(
                f"y must have one label for each of the {len(seen):,} rows in labelled, "
                f"got shape {values.shape}"
            )
        known = ~is_missing(values, missing_label)
        several = len(set(values[known].tolist())) > 1
        labels = encode_labels(values[known])[1] if several else np.zeros(known.sum(), np.int64)
        return cls(seen, seen[known], labels)

    @property
    def counts(self) -> IntArray:
        """The number of labels of each class."""
        return np.bincount(self.labels)


def _row_numbers(given: Array, rows: int) -> IntArray:
    if given.dtype == bool and given.shape == (rows,):
        return np.flatnonzero(given)
    # Appending to an empty list makes whole numbers floats.
    if given.ndim != 1 or given.dtype.kind not in "iuf" or (given != np.floor(given)).any():
        raise ValueError(
            f"labelled must be a list of row numbers or a mask of all {rows:,} rows, "
            f"got {given.dtype} of shape {given.shape}"
        )
    if len(beyond := given[(given < 0) | (given >= rows)]):
        raise ValueError(f"labelled has row {beyond[0]:.0f}, but X has rows 0 to {rows - 1}")
    return given.astype(np.int64)
