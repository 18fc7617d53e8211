"""What every table shares: it shows what its columns hold before they are read."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa

from eigendecay.files.errors import parsing, some
from eigendecay.files.formats.suffixes import COMPRESSED
from eigendecay.files.labels.values import Columns, as_text

Kind = Literal["number", "boolean", "list", "text"]
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
PATTERNS: dict[Kind, re.Pattern[str]] = {
    "number": re.compile(rf"{NUMBER.pattern}|(?i:nan|-?inf)"),
    "boolean": re.compile("(?i)true|false"),
    # Such as [0.1, 0.2], also as numpy and torch print it.
    "list": re.compile(
        rf"(?is)(\w+\()?\[+\s*(np\.\w+\()?({NUMBER.pattern}|true|false)\)?[,\s]+[-+.\dntf].*"
    ),
}


class Table:
    """Columns, and the ``kinds`` of value in them. ``printed`` numbers were stored as text."""

    named, decimal_comma = True, False

    def __init__(self, cells: pa.Table, printed: bool) -> None:
        self.cells, self.printed = cells, printed
        self.kinds: dict[str, Kind] = {
            name: kind_of_text([cell or "" for cell in column[:30].to_pylist()])
            if is_text(column)
            else kind_of_type(column.type) or "text"
            for name, column in zip(cells.column_names, cells.columns, strict=True)
        }

    def read(self, features: Collection[str] = ()) -> pa.Table:
        """All the columns. Those that are no ``features`` keep their text as it was written."""
        return self.cells

    def place(self, row: int) -> str:
        """Where the user can find this row."""
        return f"row {row} (from 0)"


@contextmanager
def opened(source: Path | pa.Buffer) -> Iterator[pa.NativeFile]:
    """The bytes of a text file, unpacked if its suffix says so."""
    plain = isinstance(source, Path) and source.suffix not in COMPRESSED
    with pa.memory_map(str(source)) if plain else pa.input_stream(source) as stream:
        try:
            yield stream
        except UnicodeDecodeError as error:
            raise ValueError("is not UTF-8 text: save it as UTF-8") from error
        except OSError:
            with parsing("compressed as its suffix says"):
                raise


def texts(table: pa.Table) -> Columns:
    """Each column of single values as text."""
    return {
        name: as_text(name, np.array(column.to_pylist(), object))
        for name, column in zip(table.column_names, table.columns, strict=True)
        if kind_of_type(column.type) != "list"
    }


def check_names(names: list[str]) -> None:
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"more than one column is named {some(twice)}")


def is_text(column: pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), pa.large_string())


def kind_of_text(cells: Sequence[str]) -> Kind:
    """What most of these cells hold, as some may be wrong."""
    filled = [cell for cell in cells if cell]
    for kind, pattern in PATTERNS.items():
        if 2 * len(list(filter(pattern.fullmatch, filled))) >= len(filled) > 0:
            return kind
    return "text"


def kind_of_type(kind: pa.DataType) -> Kind | None:
    """None for images and the like."""
    if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        inner = getattr(getattr(kind, "storage_type", kind), "value_type", pa.binary())
        return None if kind_of_type(inner) in ("text", None) else "list"
    if pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind):
        return "number"
    if kind in (pa.binary(), pa.large_binary()):
        return None
    return "boolean" if kind == pa.bool_() else "text"
