"""The cells of a CSV file or a workbook. The csv module finds places; pyarrow reads the bulk."""

import csv
import io
import mmap
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from eigendecay.files.formats.suffixes import WORKBOOKS

NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
# R quotes every name and all text, and so tells the text "NA" from a missing value.
ALL_QUOTED = re.compile(rb'(\xef\xbb\xbf)?(?!""[\r\n])"[^"\n]*"([\t;, ]"[^"\n]*")*[\r\n]')
HEAD_ROWS, HEAD_CELLS, SNIFFED_BYTES = 30, 2**14, 2**20

csv.field_size_limit(max(csv.field_size_limit(), 2**20))  # One cell may hold a whole embedding.


class Delimited:
    """``head`` has the first rows that are not blank, and ``lines`` the line of each.

    Spaces may separate cells if ``spaces`` is true or the text is quoted.
    """

    def __init__(self, path: Path, spaces: bool) -> None:
        self.data: bytes | mmap.mmap
        if path.suffix.lower() in WORKBOOKS:
            from eigendecay.files.formats.workbooks import workbook_as_csv

            self.data = workbook_as_csv(path)
            self.unit, self.delimiter, self.quoted = "row", ",", False
        else:
            with path.open("rb") as file:
                self.data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            self.unit, self.quoted = "line", bool(ALL_QUOTED.match(self.data))
            found = find_delimiter(self.data, "\t;, " if spaces or self.quoted else "\t;,")
            self.delimiter = found or ("\t" if path.suffix.lower() == ".tsv" else ",")
        rows = self.records()
        if not (head := list(islice(rows, 1))):
            raise ValueError("is empty")
        head += islice(rows, min(HEAD_ROWS, HEAD_CELLS // len(head[0][1]) + 1))
        self.lines, self.head = [line for line, _ in head], [cells for _, cells in head]
        self.row_names = (self.quoted or self.delimiter in "\t ") and has_row_names(self.head)
        if self.row_names:
            self.head[0].insert(0, "")
        self.width = len(self.head[0])
        self._check(head)
        # 1,234 alone might be a thousand and more.
        self.decimal_comma = any(
            NUMBER.fullmatch(cell) and not re.fullmatch(r"-?[1-9]\d*,\d{3}", cell)
            for cells in self.head
            for cell in cells
            if "," in cell
        )

    def records(self, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not blank, with the line that it starts on."""
        file = io.TextIOWrapper(pa.BufferReader(self.data), "utf-8-sig", newline="")
        line, reader = 1, csv.reader(file, delimiter=self.delimiter, strict=strict)
        try:
            for row in reader:
                if any(cells := list(map(str.strip, row))):
                    yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise ValueError(f"line {line} is cut off or has a stray quote ({error})") from error
        except UnicodeDecodeError as error:
            raise ValueError("is not UTF-8 text: save it as CSV UTF-8") from error

    def place(self, record: int) -> str:
        return f"{self.unit} {next(islice(self.records(strict=False), record, None))[0]}"

    def read(self, line: int, numeric: Collection[int] = (), blank_rows: bool = False) -> pa.Table:
        """The rows from ``line`` on, as text. R's missing values are null.

        The ``numeric`` columns come as floats instead, unless one of their cells is no number.
        """
        table = None
        if numeric:
            with suppress(pa.ArrowInvalid):
                table = self._parse(line, numeric, False)
        if table is None:
            try:
                table = self._parse(line, (), blank_rows)
            except pa.ArrowInvalid:
                self._check(islice(self.records(), 1, None))
                raise
            table = table if blank_rows else without_blank_rows(table)
        last = table[-1]
        if last.type == pa.string() and pc.any(pc.match_substring(last, "\n")).as_py():
            self._check(islice(self.records(), 1, None))  # An open quote swallows rows.
        return table

    def _parse(self, line: int, numeric: Collection[int], blank_rows: bool) -> pa.Table:
        def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
            return "error" if row.text.strip(" \t" + self.delimiter) else "skip"

        types = {str(i): pa.float64() if i in numeric else pa.string() for i in range(self.width)}
        return pyarrow.csv.read_csv(
            pa.BufferReader(self.data),
            pyarrow.csv.ReadOptions(
                column_names=list(types),
                skip_rows=line - 1,
                block_size=min(max(2**22, self.width << 12), 2**26),
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter,
                newlines_in_values=len(numeric) < self.width and self.data.find(b'"') >= 0,
                ignore_empty_lines=not blank_rows,
                invalid_row_handler=on_ragged,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=types,
                decimal_point="," if self.decimal_comma else ".",
                null_values=["NA"] if self.quoted else [],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )

    def _check(self, records: Iterable[tuple[int, list[str]]]) -> None:
        for line, cells in records:
            if len(cells) != self.width:
                raise ValueError(
                    f"line {line} has {len(cells)} cells but line {self.lines[0]} has "
                    f"{self.width}: remove titles and notes, and check that the file is whole"
                )


def find_delimiter(data: bytes | mmap.mmap, candidates: str) -> str | None:
    """The first candidate that splits the most of the first rows. Commas may be decimal marks."""
    start = data[:SNIFFED_BYTES].decode("utf-8-sig", "replace")

    def share(delimiter: str) -> float:
        rows = csv.reader(io.StringIO(start, newline=""), delimiter=delimiter)
        split = [len(row) > 1 for row in islice((r for r in rows if any(map(str.strip, r))), 9)]
        return sum(split) / max(1, len(split))

    shares = {delimiter: share(delimiter) for delimiter in candidates if delimiter in start}
    best = max(shares, key=shares.__getitem__, default="")
    return best if shares.get(best, 0) > 0.5 else None


def has_row_names(head: list[list[str]]) -> bool:
    """Whether the header skips a first column of names, as in R's ``write.table``."""
    header, *rows = head
    names = {row[0] for row in rows if row[0].isdecimal() or not NUMBER.fullmatch(row[0])}
    return (
        len(names) == len(rows) > 1
        and all(len(row) == len(header) + 1 and row[-1] for row in rows)
        and len(header) > 1
        and not any(map(NUMBER.fullmatch, header))
    )


def without_blank_rows(table: pa.Table) -> pa.Table:
    used = pc.is_null(table[0])
    for column in table.columns:
        used = pc.or_kleene(
            pc.or_(used, pc.is_null(column)), pc.match_substring_regex(column, r"\S")
        )
        if pc.all(used).as_py():
            return table
    return table.filter(used)
