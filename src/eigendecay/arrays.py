"""Array types, and the checks that turn bad input into one clear error."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.int64]
Array = NDArray[Any]


def nonnegative(name: str, value: ArrayLike) -> FloatArray:
    """``value`` in float64, once every entry is known to be finite and at least 0."""
    array = np.asarray(value, dtype=np.float64)
    bad = ~(np.isfinite(array) & (array >= 0))
    if bad.any():
        raise ValueError(f"{name} must be finite and not negative, got {array[bad][0]:g}")
    return array


def matrix(name: str, value: ArrayLike) -> Array:
    """``value`` as rows of real numbers. An array is neither copied nor read."""
    try:
        array = np.asarray(value)
    except (TypeError, RuntimeError) as error:  # Such as a tensor in bfloat16, or on a GPU.
        raise ValueError(f"{name} must convert to a numpy array: {error}") from error
    if not array.ndim:
        raise ValueError(f"{name} must be a dense array, got a {type(value).__name__}")
    if array.ndim != 2:
        raise ValueError(f"{name} must have shape (rows, features), got {array.shape}")
    if 0 in array.shape:
        raise ValueError(f"{name} has no {'columns' if len(array) else 'rows'}")
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, got {array.dtype}")
    return array


def finite(name: str, rows: Array, first_row: int = 0) -> Array:
    """``rows`` unchanged, or an error that gives the index of the first NaN or infinity."""
    if not np.isfinite(rows).all():
        row, column = np.argwhere(~np.isfinite(rows))[0]
        kind = "NaN" if np.isnan(rows[row, column]) else "infinity"
        raise ValueError(f"{name} has {kind} at index [{first_row + row}, {column}]")
    return rows


def column_names(table: object) -> tuple[str, ...] | None:
    """The columns of a data frame, or None for a plain array."""
    names = getattr(table, "columns", None)
    return None if names is None else tuple(map(str, names))


def row_blocks(rows: Array, elements: int = 2**25) -> Iterator[slice]:
    """Slices that cover ``rows`` in order, each of about ``elements`` numbers."""
    step = max(1, elements // rows.shape[1])
    return (slice(start, start + step) for start in range(0, len(rows), step))


def check_finite(name: str, X: Array) -> None:
    """Scan in blocks that stay in cache. Arithmetic on float16 is slow, so its bits are read."""
    for rows in row_blocks(X, 2**18) if X.dtype.kind == "f" else ():
        block = X[rows]
        if X.dtype != np.float16 or (block.view(np.uint16) & 0x7FFF).max() >= 0x7C00:
            finite(name, block, rows.start)
