"""CSV files and workbooks as tables. The csv module finds places, and pyarrow reads the bulk."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from eigendecay.arrays import check_held
from eigendecay.files.errors import TOO_LARGE
from eigendecay.files.formats.headers import HeaderTest, Rows, first_row, has_row_names
from eigendecay.files.formats.suffixes import WORKBOOKS, suffix_of
from eigendecay.files.formats.tables import NUMBER, Table, check_names, kind_of_text, opened

# R quotes every name and all text, and so tells the text "NA" from a missing value.
ALL_QUOTED = re.compile(r'(?!""[\r\n])"[^"\n]*"([\t;, ]"[^"\n]*")*[\r\n]')
DECIMAL_COMMA = re.compile(rf"(?!-?[1-9]\d*,\d{{3}}$){NUMBER.pattern}")  # 1,234 may be thousands.

csv.field_size_limit(max(csv.field_size_limit(), 2**20))  # One cell may hold a whole embedding.


class TextTable(Table):
    """Without a header, the columns are named 1, 2, 3. ``spaces`` may separate the cells."""

    printed = True

    def __init__(self, path: Path, is_header: HeaderTest, spaces: bool) -> None:
        if suffix_of(path) in WORKBOOKS:
            from eigendecay.files.formats.workbooks import workbook_as_csv

            # A thread of pyarrow's that frees a Python object as Python exits aborts the process.
            (copy := pa.BufferOutputStream()).write(workbook_as_csv(path))
            self.source = copy.getvalue()
            self.unit, self.delimiter, start = "row", ",", ""
        else:
            with opened(path) as file:
                start = file.read(2**18).decode("utf-8-sig", "replace")
            self.source, self.unit = path, "line"
            found = find_delimiter(start, "\t;,| " if spaces or ALL_QUOTED.match(start) else "\t;,")
            self.delimiter = found or ("\t" if suffix_of(path) == ".tsv" else ",")

        top = self._top()
        top = top[first_row([cells for _, cells in top], is_header) :]
        self.first_line, rows = top[0][0], [cells for _, cells in top if any(cells)]
        header = "".join(start.splitlines(keepends=True)[self.first_line - 1 : self.first_line])
        self.quoted, self.multiline = bool(ALL_QUOTED.match(header)), '"' in start
        if row_names := (self.quoted or self.delimiter in "\t ") and has_row_names(rows):
            rows[0].insert(0, "")
        self.width, self.named = len(rows[0]), row_names or is_header(rows)
        self._check_widths(top)
        self._find_columns(rows)
        self.skipped = top[self.named][0] - 1 if self.named or self.width > 1 else 0
        check_held("it", path.stat().st_size / len(",".join(rows[-1])), self.width, hint=TOO_LARGE)

    def _find_columns(self, rows: Rows) -> None:
        if not (body := rows[self.named :]):
            raise ValueError("has no rows")
        names = [str(at + 1) for at in range(self.width)]
        if self.named:
            given = zip(rows[0], ["", *names[1:]], strict=True)
            names = [name.removeprefix("# ") or default for name, default in given]
        check_names(names)
        self.kinds = dict(zip(names, map(kind_of_text, zip(*body, strict=True)), strict=True))
        self.decimal_comma = any("," in c and DECIMAL_COMMA.fullmatch(c) for r in body for c in r)
        # Spreadsheets save the columns that were once used. Among unnamed features, one is a hole.
        used = list(map(any, zip(*rows, strict=True)))
        self.unused = [name for name, filled in zip(names, used, strict=True) if not filled]
        for at, name in enumerate(names):
            if not (self.named or used[at]) and any(used[:at]) and any(used[at:]):
                self.kinds[name] = "number"

    def read(self, features: Collection[str] = ()) -> pa.Table:
        """R's missing values are null. Blank rows are kept only in a single column of text."""
        numeric = {name for name in features if self.kinds[name] == "number"}
        table = None
        with suppress(pa.ArrowInvalid):  # If a cell is no number, the text will show which.
            table = self._parse(numeric, self.multiline, False) if numeric else None
        if table is None:
            keep_blanks = self.width == 1 and not features
            try:
                table = self._parse((), True, keep_blanks)
            except pa.ArrowInvalid:
                self._check_widths(self._records())
                raise
            table = table if keep_blanks else without_blank_rows(table)
        if table[-1].type == pa.string() and pc.any(pc.match_substring(table[-1], "\n")).as_py():
            self._check_widths(self._records())  # An open quote swallows rows.
        blank = [n for n in self.unused if n not in numeric and not any(table[n].to_pylist())]
        return table.drop_columns(blank)

    def place(self, row: int) -> str:
        lines = (line for line, cells in self._records(False) if any(cells) and line > self.skipped)
        return f"{self.unit} {next(islice(lines, row, None))}"

    def _top(self) -> list[tuple[int, list[str]]]:
        """Enough of the first rows to show what the columns hold."""
        top, used = [], 0
        for line, cells in self._records():
            top.append((line, cells))
            if (used := used + any(cells)) > 30 or (used > 12 and used * len(cells) > 2**12):
                break
        if not used:
            raise ValueError("is empty")
        return top

    def _records(self, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
        """Each row, with the line that it starts on."""
        with opened(self.source) as stream:
            file = io.TextIOWrapper(stream, "utf-8-sig", newline="")
            line, reader = 1, csv.reader(file, delimiter=self.delimiter, strict=strict)
            try:
                for row in reader:
                    yield line, list(map(str.strip, row))
                    line = reader.line_num + 1
            except csv.Error as error:
                raise ValueError(f"line {line} is cut off or has a stray quote ({error})") from None

    def _parse(self, numeric: Collection[str], multiline: bool, keep_blanks: bool) -> pa.Table:
        def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
            return "error" if row.text.strip(" \t" + self.delimiter) else "skip"

        reading = pyarrow.csv.ReadOptions(
            column_names=list(self.kinds),
            skip_rows=self.skipped,
            use_threads=bool(numeric),  # Keep on_ragged, a Python object, off pyarrow's threads.
            block_size=min(max(2**22, self.width << 12), 2**26),
        )
        splitting = pyarrow.csv.ParseOptions(
            delimiter=self.delimiter,
            newlines_in_values=multiline and len(numeric) < self.width,
            ignore_empty_lines=not keep_blanks,
            invalid_row_handler=None if numeric else on_ragged,
        )
        converting = pyarrow.csv.ConvertOptions(
            column_types={n: pa.float64() if n in numeric else pa.string() for n in self.kinds},
            decimal_point="," if self.decimal_comma else ".",
            null_values=["NA"] if self.quoted else [],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        )
        with opened(self.source) as stream:
            return pyarrow.csv.read_csv(stream, reading, splitting, converting)

    def _check_widths(self, records: Iterable[tuple[int, list[str]]]) -> None:
        for line, cells in records:
            if line > self.first_line and any(cells) and len(cells) != self.width:
                raise ValueError(
                    f"line {line} has {len(cells)} cells but line {self.first_line} has "
                    f"{self.width}: remove any notes, and check that the file is whole"
                )


def find_delimiter(start: str, candidates: str) -> str | None:
    """The one that Excel's ``sep=`` line gives, or the first that splits the most rows alike."""
    if declared := re.match(r'"?sep=(.)"?[\r\n]', start):
        return declared[1]

    def score(delimiter: str) -> int:
        rows = csv.reader(io.StringIO(start, newline=""), delimiter=delimiter)
        widths = [len(row) for row in islice((r for r in rows if any(map(str.strip, r))), 20)]
        split = Counter(width for width in widths if width > 1)
        return max(split.values()) if 2 * split.total() > len(widths) else 0

    scores = {delimiter: score(delimiter) for delimiter in candidates if delimiter in start}
    return max(filter(scores.get, scores), key=scores.__getitem__, default=None)


def without_blank_rows(table: pa.Table) -> pa.Table:
    used = pc.is_null(table[0])
    for column in table.columns:
        filled = pc.or_kleene(pc.is_null(column), pc.match_substring_regex(column, r"\S"))
        used = pc.or_(used, filled)
        if pc.all(used).as_py():
            return table
    return table.filter(used)
