"""What text and Parquet tables share: each shows what its columns hold before they are read."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Literal, Protocol

import numpy as np
import pyarrow as pa

from eigendecay.arrays import LIMITS, Array, check_held, check_shape
from eigendecay.files.errors import TOO_LARGE, some
from eigendecay.files.formats.delimited import NUMBER
from eigendecay.files.labels.values import as_text

Kind = Literal["number", "list", "text"]
# How [0.1, 0.2] starts, also as numpy and torch print it.
LISTED = re.compile(rf"(\w+\()?\[+\s*(np\.\w+\()?{NUMBER.pattern}\)?[,\s]+[-+.\dn]")


class Table(Protocol):
    """``kinds`` has what each column holds. ``named`` is false if a header was made up, and
    ``printed`` is true if the file stores its numbers as text.
    """

    kinds: dict[str, Kind]
    named: bool
    printed: bool
    decimal_comma: bool

    def read(self, features: Collection[str]) -> pa.Table:
        """All the columns. Those that are no ``features`` keep their text as it was written."""

    def place(self, row: int) -> str:
        """Where the user can find this row."""


def texts(table: pa.Table) -> dict[str, Array]:
    """Each column of single values as text."""
    return {
        name: as_text(name, np.array(column.to_pylist(), object))
        for name, column in zip(table.column_names, table.columns, strict=True)
        if not pa.types.is_nested(column.type)
    }


def check_table(rows: int, width: int) -> None:
    """Refuse what is far too large, before its labels and ids are told from its features."""
    if width > 2 * LIMITS["features"]:
        check_shape("it", rows, width)
    check_held("it", rows, width, hint=TOO_LARGE)


def check_names(names: list[str]) -> None:
    if names.count("") > 1:
        raise ValueError("the first line leaves columns unnamed: remove any title above the header")
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"more than one column is named {some(twice)}")


def is_text(column: pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), pa.large_string())


def kind_of_text(cells: Sequence[str]) -> Kind:
    """What most of these cells hold, as some may be wrong."""
    filled = [cell for cell in cells if cell]
    numbers = 0
    for cell in filled:
        numbers += bool(NUMBER.fullmatch(cell)) or cell.lower() in ("nan", "inf", "-inf")
        if 2 * numbers >= len(filled):
            return "number"
    return "list" if 2 * sum(bool(LISTED.match(c)) for c in filled) >= len(filled) > 0 else "text"
