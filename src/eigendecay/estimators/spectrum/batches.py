"""Small batches joined into blocks that are large enough to show which rows are outliers."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import Array, check_columns, column_names, feature_matrix

BLOCK_ROWS = 2048


def regrouped(batches: Iterable[ArrayLike]) -> Iterator[tuple[Array, tuple[str, ...] | None]]:
    """The rows in their order, in blocks of ``BLOCK_ROWS`` or more, each with the columns' names.

    The latest rows are always held back, so that a short last batch is not judged alone.
    """
    held: list[Array] = []
    count, columns = 0, None
    for batch in batches:
        rows = feature_matrix("X", batch)
        if held and rows.shape[1] != held[0].shape[1]:
            raise ValueError(f"cannot merge {held[0].shape[1]} features with {rows.shape[1]}")
        check_columns(columns, names := column_names(batch))
        columns = columns or names
        for start in range(0, len(rows), BLOCK_ROWS):
            held.append(rows[start : start + BLOCK_ROWS].copy())  # The caller may refill its array.
            count += len(held[-1])
            if count >= 3 * BLOCK_ROWS:
                block = np.concatenate(held)
                held, count = [block[-BLOCK_ROWS:]], BLOCK_ROWS
                yield block[:-BLOCK_ROWS], columns
    if held:
        yield np.concatenate(held), columns
