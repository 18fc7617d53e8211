"""Delimited cells as a table of named columns."""

import re
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pyarrow as pa

from eigendecay.files.formats.delimited import NUMBER, Delimited
from eigendecay.files.formats.tables import LISTED, check_names, check_table, kind_of_text


class TextTable:
    """CSV, TSV or a workbook. Without a header, the columns are named 1, 2, 3."""

    printed = True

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
