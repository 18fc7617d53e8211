"""Tables, which show what each column holds before they are read."""

import json
import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa

from eigendecay.arrays import LIMITS, Array, check_held, check_shape
from eigendecay.files.delimited import NUMBER, Delimited
from eigendecay.files.errors import TOO_LARGE, parsing, some
from eigendecay.files.labels import as_text

Kind = Literal["number", "list", "text"]
# How [0.1, 0.2] starts, also as numpy and torch print it.
LISTED = re.compile(rf"(\w+\()?\[+\s*(np\.\w+\()?{NUMBER.pattern}\)?[,\s]+[-+.\dn]")


class TextTable:
    """CSV, TSV or a workbook. Without a header, the columns are named 1, 2, 3."""

    def __init__(self, path: Path) -> None:
        self.file = file = Delimited(path, spaces=True)
        self.decimal_comma = file.decimal_comma
        length = sum(len(cell) + 1 for cell in file.head[-1])
        check_table(len(file.data) // length, file.width)
        self.named = file.row_names or is_header(file.head[0], file.head[:2][-1])
        if not (rows := file.head[self.named :]):
            raise ValueError("has no rows")
        self.head = list(zip(*rows, strict=True))
        names = [str(i + 1) for i in range(file.width)]
        # Spreadsheets end their lines with the columns that were once used.
        self.used = file.width
        while not any(row[self.used - 1] for row in file.head):
            self.used -= 1
        if self.named:
            names[: self.used] = [name.removeprefix("# ") for name in file.head[0][: self.used]]
            names[self.used :] = [f"column {name}" for name in names[self.used :]]
        check_names(names)
        self.kinds = dict(zip(names, map(kind_of_text, self.head), strict=True))
        for name, cells in zip(names[: self.used], self.head, strict=False):
            if not (self.named or any(cells)):
                self.kinds[name] = "number"

    def read(self, features: Collection[str]) -> pa.Table:
        names, chosen = list(self.kinds), set(features)
        numeric = {i for i, n in enumerate(names) if n in chosen and self.kinds[n] != "list"}
        table = self.file.read(self.file.lines[self.named], numeric).rename_columns(names)
        if len(names) - 1 in numeric and self._ends_early(numeric):
            raise ValueError(
                f"{self.place(len(table) - 1)} looks cut off within its last number: "
                "if it is whole, end it with a line break"
            )
        return table.drop_columns([n for n in names[self.used :] if not any(table[n].to_pylist())])

    def place(self, row: int) -> str:
        return self.file.place(row + self.named)

    def _ends_early(self, numeric: set[int]) -> bool:
        """Whether the file stops in a number that is far shorter than the others."""
        last = re.search(rb"[-+\d.eE]+\Z", self.file.data[-40:])
        if not last or self.decimal_comma or len(self.head[0]) < 4:
            return False
        lengths = np.array(
            [[len(c.lstrip("-")) for c in self.head[i][:-1]] for i in sorted(numeric)]
        )
        margin = 2 if np.ptp(lengths) else 0
        least = min(np.quantile(lengths, 0.02) - margin, lengths[-1].min())
        return bool(least > 5 and len(last[0].lstrip(b"-")) < least)


class ParquetTable:
    """The columns of a Parquet file, except those of images and the like."""

    named, decimal_comma = True, False

    def __init__(self, path: Path) -> None:
        import pyarrow.parquet

        with parsing("a Parquet file"):
            file = pyarrow.parquet.ParquetFile(path)
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            values = sum(g.column(i).num_values for g in groups for i in range(g.num_columns))
        if not (rows := file.metadata.num_rows):
            raise ValueError("has no rows")
        check_table(rows, values // rows)
        check_names(file.schema_arrow.names)
        kinds = {field.name: kind_of_type(field.type) for field in file.schema_arrow}
        self.kinds: dict[str, Kind] = {name: kind for name, kind in kinds.items() if kind}
        with parsing("a Parquet file"):
            self.table = with_class_names(file.read(list(self.kinds)))
        for name, kind in self.kinds.items():
            if kind == "text" and is_text(column := self.table[name]):
                self.kinds[name] = kind_of_text([cell or "" for cell in column[:30].to_pylist()])

    def read(self, features: Collection[str]) -> pa.Table:
        return self.table

    def place(self, row: int) -> str:
        return f"row {row} (from 0)"


Table = TextTable | ParquetTable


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


def is_header(first: list[str], second: list[str]) -> bool:
    """Whether the first row names the columns. pandas names them 0, 1, 2 unless told otherwise."""
    numbers = [cell for cell in first if NUMBER.fullmatch(cell)]
    if not numbers:
        return not any(map(LISTED.match, first))
    if not all(map(str.isdecimal, numbers)) or len(set(numbers)) < len(numbers):
        return False
    ordered = sorted(map(int, numbers))
    if len(numbers) > 1 and ordered == list(range(len(numbers))):
        return True
    if not any(NUMBER.fullmatch(cell) and not cell.lstrip("-").isdecimal() for cell in second):
        return False
    if ordered == list(range(1, len(numbers) + 1)):
        return True
    raise ValueError("the first row could be data or column names: add a header such as f0,f1,f2")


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


def kind_of_type(kind: pa.DataType) -> Kind | None:
    if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        inner = getattr(getattr(kind, "storage_type", kind), "value_type", pa.binary())
        return "list" if kind_of_type(inner) in ("number", "list") else None
    tests = pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal, pa.types.is_boolean
    if any(test(kind) for test in tests):
        return "number"
    return None if kind in (pa.binary(), pa.large_binary()) else "text"


def with_class_names(table: pa.Table) -> pa.Table:
    """Hugging Face stores a class as its place in a list of names, and no class as -1."""
    notes = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}"))
    for name, feature in notes.get("info", {}).get("features", {}).items():
        if name in table.column_names and "names" in feature and "_type" in feature:
            names = dict(enumerate(feature["names"]))
            labels = [names.get(code) for code in table[name].to_pylist()]
            table = table.set_column(table.column_names.index(name), name, [labels])
    return table
