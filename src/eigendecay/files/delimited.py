"""CSV and TSV files as tables of text. The csv module finds the places; pyarrow reads the bulk."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")


def records(path: Path, delimiter: str, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    """Each row, blank ones too, with the line that it starts on."""
    line = 1
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file, delimiter=delimiter, strict=strict)
        try:
            for cells in reader:
                yield line, [cell.strip() for cell in cells]
                line = reader.line_num + 1
        except csv.Error as error:
            raise ValueError(f"line {line} is cut off or has a stray quote ({error})") from error
        except UnicodeDecodeError as error:
            raise ValueError("is not UTF-8 text: save it as CSV UTF-8") from error


def filled(path: Path, delimiter: str, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    return (record for record in records(path, delimiter, strict) if any(record[1]))


def find_delimiter(path: Path, candidates: str = "\t;,") -> str:
    """The candidate that splits the most of the first rows. Commas may be decimal marks."""

    def share(delimiter: str) -> float:
        try:
            split = [len(cells) > 1 for _, cells in islice(filled(path, delimiter, False), 9)]
        except ValueError:  # A long row is one oversized cell under the wrong delimiter.
            return 0
        return sum(split) / max(1, len(split))

    best = max(candidates, key=share)
    return best if share(best) > 0.5 else "\t" if path.suffix.lower() == ".tsv" else ","


def rectangular(rows: Iterator[tuple[int, list[str]]]) -> Iterator[tuple[int, list[str]]]:
    """``rows``, as long as each is as wide as the first."""
    first = width = 0
    for line, cells in rows:
        first, width = first or line, width or len(cells)
        if len(cells) != width:
            raise ValueError(
                f"line {line} has {len(cells)} cells but line {first} has {width}: "
                "remove titles and notes, and check that the file is whole"
            )
        yield line, cells


def is_header(first: list[str], second: list[str]) -> bool:
    """Whether the first row names the columns. pandas names them 0, 1, 2 unless told otherwise."""
    numbers = [cell for cell in first if NUMBER.fullmatch(cell)]
    if not numbers:
        return not any(cell.startswith("[") and cell.count(" ") + cell.count(",") for cell in first)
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


class Delimited:
    """A text file's cells. Without a header, its columns are named 1, 2, 3."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.delimiter = find_delimiter(path, "\t;, ")
        head = [cells for _, cells in islice(rectangular(filled(path, self.delimiter)), 20)]
        if not head:
            raise ValueError("is empty")
        self.named = is_header(head[0], head[:2][-1])
        numbered = [str(i + 1) for i in range(len(head[0]))]
        names = [name.removeprefix("# ") for name in head[0]] if self.named else numbered
        # 1,234 alone might be a thousand and more.
        self.decimal_comma = any(
            "," in cell and NUMBER.fullmatch(cell) and not re.fullmatch(r"-?[1-9]\d*,\d{3}", cell)
            for cells in head
            for cell in cells
        )
        self.table = self._read(numbered).slice(int(self.named)).rename_columns(names)
        if not self.named and not any(self.table[-1].to_pylist()):  # Lines end in the delimiter.
            self.table = self.table.drop_columns(names[-1])

    def _read(self, names: list[str]) -> pa.Table:
        try:
            with self.path.open("rb") as file:
                table = pyarrow.csv.read_csv(
                    file,
                    pyarrow.csv.ReadOptions(column_names=names, block_size=1 << 22),
                    pyarrow.csv.ParseOptions(
                        delimiter=self.delimiter,
                        newlines_in_values=True,
                        invalid_row_handler=lambda row: (
                            "error" if row.text.strip(" \t" + self.delimiter) else "skip"
                        ),
                    ),
                    pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
                )
        except pa.ArrowInvalid:
            self._check_lines()
            raise
        if pc.any(pc.match_substring(table[-1], "\n")).as_py():  # An open quote swallows rows.
            self._check_lines()
        used = pa.repeat(False, len(table))
        for column in table.columns:
            used = pc.or_(used, pc.not_equal(pc.utf8_trim_whitespace(column), ""))
            if pc.all(used).as_py():
                return table
        return table.filter(used)

    def _check_lines(self) -> None:
        for _ in rectangular(filled(self.path, self.delimiter)):
            pass

    def place(self, row: int) -> str:
        line, _ = next(islice(filled(self.path, self.delimiter, False), row + self.named, None))
        return f"line {line}"
