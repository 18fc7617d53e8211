"""Array types, the limits on their size, and checks that turn bad input into one clear error."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.int64]
Array = NDArray[Any]

# Each is well above what real work brings, and docs/limits.md gives the reasons.
LIMITS = {
    "features": 16_384,
    "rows": 10**9,
    "classes": 25_000,
    "labels that all differ": 10_000,
    "sizes": 1000,
    "repeats": 100_000,
    "numbers to hold at once": 2**32,
    "numbers in one array": 2**28,  # 2 GiB in float64. A computation holds a few such at once.
}


def check_limit(name: str, count: float, unit: str, hint: str = "") -> None:
    """Refuse ``count`` of ``unit``, a key of ``LIMITS``, before anything that large is made."""
    if count > LIMITS[unit]:
        raise ValueError(f"{name} has {count:,.15g} {unit} and the limit is {LIMITS[unit]:,}{hint}")


def check_held(name: str, *shape: float, hint: str = "") -> None:
    """Refuse data of this shape that would have to be in memory all at once."""
    check_limit(name, math.prod(map(float, shape)), "numbers to hold at once", hint)


def check_working_array(name: str, **axes: int) -> None:
    """Refuse an array, with axes of these lengths, that a computation is about to make."""
    shape = " x ".join(f"{length:,.15g} {axis}" for axis, length in axes.items())
    check_limit(f"{name}, {shape},", math.prod(map(float, axes.values())), "numbers in one array")


def check_shape(name: str, rows: int, features: int) -> None:
    hint = ": is it transposed?" if rows <= LIMITS["features"] else ""
    check_limit(name, features, "features", hint)
    check_limit(name, rows, "rows")


def check_classes(classes: int, rows: int) -> None:
    """Refuse this many classes among this many labelled rows."""
    unit = "labels that all differ" if classes == rows else "classes"
    check_limit("y", classes, unit, ": are they ids?")
    check_held(f"y, with {classes:,} classes in {rows:,} rows,", classes, rows)


def nonnegative(name: str, value: ArrayLike) -> FloatArray:
    """``value`` in float64, once every entry is known to be finite and at least 0."""
    try:
        if np.iscomplexobj(value := untensored(value)):
            raise TypeError("got complex ones")
        array = np.asarray(value, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from error
    bad = ~(np.isfinite(array) & (array >= 0))
    if bad.any():
        raise ValueError(f"{name} must be finite and not negative, got {array[bad][0]:g}")
    return array


def untensored(value: Any) -> Any:
    """A torch tensor as a numpy array, from any device and without gradients; else ``value``."""
    if not hasattr(value, "detach"):
        return value
    numpy_lacks_it = any(name in str(value.dtype) for name in ("bfloat16", "float8"))
    return (value.float() if numpy_lacks_it else value).numpy(force=True)


def matrix(name: str, value: ArrayLike) -> Array:
    """``value`` as rows of real numbers. An array is neither copied nor read."""
    try:
        array = np.asarray(untensored(value))
        if array.dtype == object and hasattr(value, "columns"):  # Such as true/false beside floats.
            array = array.astype(np.float64)
    except (TypeError, ValueError, RuntimeError) as error:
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


def feature_matrix(name: str, value: ArrayLike) -> Array:
    """A ``matrix`` of embeddings, within the limits on rows and features."""
    array = matrix(name, value)
    check_shape(name, *array.shape)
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


def check_columns(
    first: tuple[str, ...] | None, second: tuple[str, ...] | None, both: str = "the data frames"
) -> None:
    if first and second and first != second:
        raise ValueError(f"{both} must have the same columns, in the same order")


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
