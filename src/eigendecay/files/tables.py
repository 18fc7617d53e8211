"""From a table to features: which columns they are, and their values."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigendecay.arrays import Array
from eigendecay.files.delimited import NUMBER, Delimited
from eigendecay.files.errors import parsing, some
from eigendecay.files.roles import Roles


@dataclass(frozen=True)
class Table:
    columns: dict[str, pa.ChunkedArray]
    named: bool = True
    decimal_comma: bool = False
    place: Callable[[int], str] = lambda row: f"row {row} (from 0)"

    def text(self, name: str) -> Array:
        """A column as text, blank where a value is missing."""
        values = self.columns[name].to_pylist()
        return np.array(["" if v is None or v != v else str(v).strip() for v in values], object)

    def other_columns(self, features: Sequence[str]) -> dict[str, Array]:
        """The text of every other column, except further embeddings."""
        rest = sorted(self.columns.keys() - set(features), key=list(self.columns).index)
        return {name: self.text(name) for name in rest if not is_listed(self.columns[name])}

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
        if is_text(column):
            column = pc.utf8_trim_whitespace(column)
            if self.decimal_comma:
                column = pc.replace_substring(pc.replace_substring(column, ".", "?"), ",", ".")
        try:
            exact = pa.types.is_floating(column.type)
            return np.asarray(column if exact else column.cast(pa.float64(), safe=False))
        except pa.ArrowException:
            return None


def is_text(column: pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), pa.large_string())


def is_listed(column: pa.ChunkedArray) -> bool:
    """Whether the cells are lists of numbers, or look like "[0.1, 0.2]"."""
    first = column[0].as_py()
    if isinstance(first, str):
        return bool(re.match(rf"\[\s*{NUMBER.pattern}[,\s]+[-+.\d]", first))
    inner = column.type.field(0).type if column.type.num_fields == 1 else pa.null()
    return bool(pa.types.is_floating(inner) or pa.types.is_integer(inner))


def is_numeric(column: pa.ChunkedArray) -> bool:
    """Whether the column is meant to hold numbers, though some cells may be wrong."""
    if is_text(column):
        cells = [cell.strip() for cell in column[:50].to_pylist() if cell]
        return any(NUMBER.fullmatch(cell) for cell in cells)
    kinds = pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal, pa.types.is_boolean
    return any(kind(column.type) for kind in kinds)


def read_table(path: Path) -> Table:
    if path.suffix.lower() in (".parquet", ".pq"):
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
    if twice := [name for name, n in Counter(name for name, _ in columns).items() if n > 1]:
        raise ValueError(f"more than one column is named {some(twice)}")
    return dict(columns)


def stem(name: str) -> str:
    """What ``dim_0`` and ``dim_17`` share."""
    return re.sub(r"\d+", "#", name)


def read_features(
    table: Table, roles: Roles, known: Sequence[str] | None
) -> tuple[Array, list[str]]:
    """The feature matrix, and the columns that it came from."""
    free = [name for name in table.columns if roles.is_feature(name)]
    guessed = False
    if roles.features:
        free = [name for name in table.columns if name not in (roles.label, *roles.ids)]
        names = [n for n in free if n == roles.features or fnmatchcase(n, roles.features)]
    elif known and table.named and set(known) <= set(table.columns):
        stems = set(map(stem, known))
        names = list(dict.fromkeys([*known, *(name for name in free if stem(name) in stems)]))
    elif names := [name for name in free if is_listed(table.columns[name])]:
        if len(names) > 1:
            raise ValueError(f"{some(names)} could each be the features: choose with --features")
    else:
        numbered = [name for name in free if table.named and stem(name) != name]
        stems = {key for key, count in Counter(map(stem, numbered)).items() if count > 2}
        names = [name for name in free if stem(name) in stems or is_numeric(table.columns[name])]
        guessed = True
    if not names:
        raise ValueError(f"no features were found among the columns {some(table.columns)}")
    blocks = [table.numbers(name) for name in names]
    X = (
        blocks[0]
        if len(blocks) == 1 and blocks[0].ndim == 2
        else np.vstack([b.T for b in blocks]).T
    )
    if guessed and (odd := strangers(X, names)):
        raise ValueError(
            f"column {some(odd)} looks like a label or an id, not a feature: name it with "
            "--label-column or --id-column, or name the features with --features"
        )
    if is_text(table.columns[names[0]]):
        X = narrowest(X)
    return X, names


def strangers(X: Array, names: list[str]) -> list[str]:
    """Columns that are unlike the others, in their name or in holding whole numbers only."""
    numbered = np.array([stem(name) != name for name in names])
    odd = ~numbered & (numbered.mean() > 0.5)
    spread = np.ptp(X, axis=0)
    whole = np.array([(column == np.round(column)).all() for column in X.T])
    if not whole.all():
        odd |= whole & (spread > 0)
    elif names[0].isdecimal() and spread.any():  # Quantised or pixels, and no names to go by.
        typical = np.median(spread[spread > 0])
        for edge in (0, -1):
            counts_up = len(X) > 5 and (np.diff(X[:, edge]) > 0).all()
            odd[edge] |= counts_up or 0 < spread[edge] < typical / 4 or spread[edge] > typical * 4
    return [name for name, flag in zip(names, odd, strict=True) if flag]


def narrowest(X: Array) -> Array:
    """Numbers from text in the precision that they had before they were printed."""
    sample = X.flat[:: X.size // 5000 | 1]
    if (sample == np.round(sample)).all():
        return X
    for dtype in (np.float16, np.float32):
        if max(X.max(), -X.min()) <= float(np.finfo(dtype).max):
            narrow = sample.astype(dtype)
            exact = np.allclose(narrow, sample, rtol=1e-15, atol=0)
            if exact or (narrow.astype(str).astype(float) == sample).all():
                return X.astype(dtype)
    return X
