"""From a table's columns to a matrix, in the precision that its numbers once had."""

from bisect import bisect
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigendecay.arrays import Array
from eigendecay.files.formats.tables import Table, is_text


def numbers(table: Table, cells: pa.Table) -> Array:
    """``cells`` as finite floats. They are columns of ``table``: single values, or one of lists."""
    names, columns, width = cells.column_names, cells.columns, 1
    if lists := [name for name in names if table.kinds[name] == "list"]:
        if len(names) > 1:
            raise ValueError(f"column {lists[0]!r} holds lists, so it must be the only features")
        columns[0], width = flattened(table, names[0], columns[0])

    def refusal(index: int, at: int) -> ValueError:
        cell = columns[at][index].as_py()
        found = {"": "is blank", "None": "is missing"}.get(text := str(cell), f"has {text[:40]!r}")
        return ValueError(
            f"{table.place(index // width)}, column {names[at]!r} {found}, but features must be "
            "finite numbers (name other columns with --label-column or --id-column)"
        )

    floats, comma = list(columns), table.decimal_comma and not lists
    if len({column.type for column in columns}) > 1 or not pa.types.is_floating(columns[0].type):
        for at, column in enumerate(columns):
            floats[at] = as_floats(column, comma)
            if floats[at] is None:
                raise refusal(first_wrong(column, comma), at)
    batches = pa.Table.from_arrays(floats, names).to_batches(max(256, 2**18 // len(names)))
    batches = [batch for batch in batches if len(batch)]
    dtype = np.dtype(f"f{floats[0].type.byte_width}")
    if table.printed or is_text(cells[0]):
        dtype = printed_from([values(batches[i]) for i in {0, len(batches) // 2, len(batches) - 1}])
    X, start = np.zeros((len(floats[0]), len(floats)), dtype), 0
    for block in map(values, batches):
        if not np.isfinite(block).all():
            row, at = np.argwhere(~np.isfinite(block))[0]
            raise refusal(start + row, at)
        if X.dtype != block.dtype and max(block.max(), -block.min()) > np.finfo(X.dtype).max:
            X = X.astype(block.dtype)
        X[start : (start := start + len(block))] = block
    return X.reshape(len(cells), -1)


def values(batch: pa.RecordBatch) -> Array:
    """Unlike ``to_numpy``, this does not import pandas."""
    return np.asarray(batch.to_tensor(null_to_nan=True, row_major=False).to_numpy())


def flattened(table: Table, name: str, column: pa.ChunkedArray) -> tuple[pa.ChunkedArray, int]:
    """The items of a column of lists, and how many each list has."""
    if is_text(column):
        if pc.any(pc.match_substring(column, "...")).as_py():
            raise ValueError(
                f"column {name!r} was saved with '...' for most values: save as Parquet"
            )
        for mark in ("np.float16(", "np.float32(", "np.float64(", ")"):
            if mark in (column[0].as_py() or ""):
                column = pc.replace_substring(column, mark, "")
        column = pc.replace_substring(pc.utf8_trim(column, "[] \r\n"), ",", " ")
        column = pc.ascii_split_whitespace(column)
    column, width = column.cast(getattr(column.type, "storage_type", column.type)), 1
    while pa.types.is_nested(column.type):
        lengths = np.array([length or 0 for length in pc.list_value_length(column).to_pylist()])
        usual = int(np.bincount(lengths).argmax())
        for at in np.flatnonzero(lengths != usual)[:1]:
            place = table.place(at // width)
            raise ValueError(f"{place}, column {name!r} has {lengths[at]} values, not {usual}")
        if not usual or min(width, usual) > 1:
            found = "lists of lists" if usual else "empty lists"
            raise ValueError(f"column {name!r} holds {found}: save one list of numbers a row")
        column, width = pc.list_flatten(column), width * usual
    return column, width


def as_floats(column: pa.ChunkedArray, decimal_comma: bool) -> pa.ChunkedArray | None:
    if decimal_comma and is_text(column):
        column = pc.replace_substring(pc.replace_substring(column, ".", "?"), ",", ".")
    with suppress(pa.ArrowException):
        return column.cast(pa.float64(), safe=False)
    for step in (pa.float64(), pa.bool_()):
        with suppress(pa.ArrowException):
            return pc.utf8_trim_whitespace(column).cast(step).cast(pa.float64())
    return None


def first_wrong(column: pa.ChunkedArray, decimal_comma: bool) -> int:
    ends = range(1, len(column) + 1)
    return bisect(ends, False, key=lambda end: as_floats(column[:end], decimal_comma) is None)


def printed_from(blocks: list[Array]) -> np.dtype[Any]:
    """The precision that numbers had before they were printed, judged on a sample.

    Read as float64, the rounding errors of float16 features would pass for real directions.
    """
    rng = np.random.default_rng(0)
    drawn = [block.flat[rng.integers(block.size, size=500)] for block in blocks]
    sample = np.unique(np.concatenate([blocks[0][-1], *drawn]))  # With every column in it.
    with np.errstate(over="ignore", invalid="ignore"):
        # Numbers that were typed or rounded show no sign of a binary format.
        for dtype in () if (sample == sample.round(3)).all() else (np.float16, np.float32):
            narrow = sample.astype(dtype)
            in_full = np.allclose(narrow, sample, rtol=float(np.finfo(dtype).eps) / 16, atol=0)
            in_short = (float(str(a)) == b for a, b in zip(narrow, sample, strict=True))
            if np.diff(narrow).all() and (in_full or all(in_short)):
                return narrow.dtype
    return sample.dtype
