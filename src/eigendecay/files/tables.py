"""Parquet and text files as columns, and the numbers in them."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigendecay.arrays import Array
from eigendecay.files.delimited import NUMBER, Delimited
from eigendecay.files.errors import parsing, some
from eigendecay.files.labels import as_text
from eigendecay.files.roles import PARQUET


@dataclass(frozen=True)
class Table:
    columns: dict[str, pa.ChunkedArray]
    named: bool = True
    decimal_comma: bool = False
    place: Callable[[int], str] = lambda row: f"row {row} (from 0)"

    def other_columns(self, features: Sequence[str]) -> dict[str, Array]:
        """The text of the other columns, except those of lists, images and the like."""
        used = set(features)
        return {
            name: as_text(name, np.array(column.to_pylist(), object))
            for name, column in self.columns.items()
            if not (name in used or is_listed(column) or pa.types.is_nested(column.type))
            and column.type not in (pa.binary(), pa.large_binary())
        }

    def numbers(self, name: str) -> Array:
        """A column of numbers as a vector, or a column of lists as a matrix."""
        column, width = self.columns[name], 1
        if listed := is_listed(column):
            if is_text(column):
                column = pc.replace_substring(pc.utf8_trim(column, "[] \r\n"), ",", " ")
                column = pc.ascii_split_whitespace(column)
            lengths = pc.list_value_length(column).fill_null(0).to_numpy()
            width = int(np.bincount(lengths).argmax())
            for row in np.flatnonzero(lengths != width)[:1]:
                raise ValueError(
                    f"{self.place(row)}, column {name!r} has {lengths[row]} values, not {width}"
                )
            column = pc.list_flatten(column)
        values = self._convert(column)
        if values is None or not np.isfinite(values).all():
            first, last = 0, len(column)
            while last - first > 1:
                middle = (first + last) // 2
                half = self._convert(column[first:middle])
                good = half is not None and np.isfinite(half).all()
                first, last = (middle, last) if good else (first, middle)
            cell = column[first].as_py()
            found = "is blank" if cell in ("", None) else f"has {str(cell)[:40]!r}"
            raise ValueError(
                f"{self.place(first // width)}, column {name!r} {found}, but features must be "
                "finite numbers (name other columns with --label-column or --id-column)"
            )
        return values.reshape(len(self.columns[name]), width) if listed else values

    def _convert(self, column: pa.ChunkedArray) -> Array | None:
        if pa.types.is_floating(column.type):
            return np.asarray(column)
        if self.decimal_comma:
            column = pc.replace_substring(pc.replace_substring(column, ".", "?"), ",", ".")
        with suppress(pa.ArrowException):
            return np.asarray(column.cast(pa.float64(), safe=False))
        with suppress(pa.ArrowException):
            return np.asarray(pc.utf8_trim_whitespace(column).cast(pa.float64()))
        return None


def is_text(column: pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), pa.large_string())


def is_listed(column: pa.ChunkedArray) -> bool:
    """Whether the cells are lists of numbers, or look like "[0.1, 0.2]"."""
    first = column[0].as_py()
    if isinstance(first, str):
        return bool(re.match(rf"\[\s*{NUMBER.pattern}[,\s]+[-+.\d]", first))
    if not pa.types.is_nested(column.type):
        return False
    inner = getattr(column.type, "value_type", pa.null())
    return bool(pa.types.is_floating(inner) or pa.types.is_integer(inner))


def is_numeric(column: pa.ChunkedArray) -> bool:
    """Whether the column is meant to hold numbers, though some cells may be wrong."""
    if is_text(column):
        cells = [cell.strip() for cell in column[:50].to_pylist() if cell]
        numbers = [cell for cell in cells if NUMBER.fullmatch(cell) or cell.lower() == "nan"]
        return 2 * len(numbers) >= len(cells) > 0
    kinds = pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal, pa.types.is_boolean
    return any(kind(column.type) for kind in kinds)


def read_table(path: Path) -> Table:
    if path.suffix.lower() in PARQUET:
        import pyarrow.parquet

        with parsing("a Parquet file"):
            return Table(by_name(pyarrow.parquet.ParquetFile(path).read()))
    text = Delimited(path)
    return Table(by_name(text.table), text.named, text.decimal_comma, text.place)


def by_name(table: pa.Table) -> dict[str, pa.ChunkedArray]:
    if not len(table):
        raise ValueError("has no rows")
    columns = [
        (name, column)
        for name, column in zip(table.column_names, table.columns, strict=True)
        if name or any(column.to_pylist())
    ]
    if [name for name, _ in columns].count("") > 1:
        raise ValueError("the first line leaves columns unnamed: remove any title above the header")
    if twice := [name for name, n in Counter(name for name, _ in columns).items() if n > 1]:
        raise ValueError(f"more than one column is named {some(twice)}")
    return dict(columns)
