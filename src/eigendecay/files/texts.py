"""A table with a column of texts, and the ids and labels beside it."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eigendecay.arrays import Array
from eigendecay.files.columns.roles import INDEX, Roles
from eigendecay.files.errors import naming, some
from eigendecay.files.formats.any_table import open_table
from eigendecay.files.formats.headers import Rows
from eigendecay.files.formats.suffixes import suffix_of
from eigendecay.files.formats.tables import NUMBER, Table, opened, texts
from eigendecay.files.labels.values import Columns, as_text
from eigendecay.files.shards import shards_of, stacked

TEXT = re.compile(r"texts?|sentences?", re.IGNORECASE)
# Two words, or a script that may not space its words.
WORDS = re.compile(r"[^\W\d_]\S*\s+\S*[^\W\d_]|[^\W\x00-\u024f]")


@dataclass(frozen=True)
class Texts:
    """The ``texts`` of one ``column``.

    ``ids`` starts with ``ids``, which names each row. If a text is empty, ``empty`` marks which.
    """

    texts: Array
    column: str
    ids: Columns
    labels: Array | None

    def sample(self, count: int | None) -> "Texts":
        """At most ``count`` rows: random ones, but always the same, in their original order."""
        rows = np.sort(np.random.default_rng(0).permutation(len(self.texts))[:count])
        ids = {name: cells[rows] for name, cells in self.ids.items()}
        labels = None if self.labels is None else self.labels[rows]
        return Texts(self.texts[rows], self.column, ids, labels)


def read_texts(
    path: Path,
    text_column: str | None = None,
    label_column: str | None = None,
    id_columns: Sequence[str] = (),
    *,
    usual: str | None = None,
    with_labels: bool = True,
) -> Texts:
    """Read a table or a folder of them. ``usual`` is the text column if there is one so named."""
    roles, sheets = Roles(label_column, tuple(id_columns)), []
    for shard in shards_of(path):
        with naming(shard):
            sheets.append(_read_sheet(shard, roles, text_column or usual))
    sheet = stacked(sheets, [max(map(len, each.values()), default=0) for each in sheets])
    with naming(path):
        roles.check_present(sheet)
        if text_column is not None and text_column not in sheet:
            raise ValueError(f"has no column {text_column!r}; it has {some(sheet, 12)}")
        column = text_column or (usual if usual and usual in sheet else _text_column(sheet, roles))
        if roles.is_named(column) and column not in roles.ids:
            raise ValueError(f"column {column!r} cannot be both the texts and the labels")
        if not any(cells := sheet[column]):
            raise ValueError(f"column {column!r} is empty")
        others = {name: sheet[name] for name in sheet if name != column or name in roles.ids}
        label = roles.label_among(others) if with_labels else None
        ids = _ids(path, others, roles, len(cells))
    if len(blank := ids["ids"][cells == ""]):
        warnings.warn(
            f"{path}: {len(blank):,} of {len(cells):,} texts are empty. They keep their rows, and "
            f"get no prediction: {some(blank, 3)}",
            stacklevel=2,
        )
        ids["empty"] = (cells == "").astype(str)
    return Texts(cells, column, ids, None if label is None else sheet[label])


def holds_texts(path: Path, usual: str | None) -> bool:
    """Whether a table has the column ``usual``, or else has text and nothing like features."""
    first = shards_of(path)[0]
    with naming(first):
        if _is_lines(first, Roles(), usual):
            return sum(map(str.isalpha, line := _lines(first)[0])) > sum(map(str.isdigit, line))
        table = open_table(first, lambda rows: _names_columns(rows, Roles(), usual), spaces=False)
    kinds = list(table.kinds.values())
    has_features = "list" in kinds or kinds.count("number") > max(8, kinds.count("text"))
    return usual in table.kinds or ("text" in kinds and not has_features)


def _read_sheet(path: Path, roles: Roles, wanted: str | None) -> Columns:
    if _is_lines(path, roles, wanted):
        return {"text": as_text("text", np.array(_lines(path), object))}
    return texts(_open(path, roles, wanted).read())


def _is_lines(path: Path, roles: Roles, wanted: str | None) -> bool:
    """A .txt file has one text on each line, unless its first line names columns."""
    if suffix_of(path) != ".txt":
        return False
    with opened(path) as file:
        first = file.read(2**16).decode("utf-8-sig", "replace").partition("\n")[0]
    cells = [cell.strip('"\r ') for cell in re.split("[\t,;]", first)]
    return "\t" not in first and not _names_columns([cells], roles, wanted)


def _lines(path: Path) -> list[str]:
    with opened(path) as file:
        return re.split(r"\r\n?|\n", file.read().decode("utf-8-sig").rstrip())


def _names_columns(rows: Rows, roles: Roles, wanted: str | None) -> bool:
    """Whether the first row has a name that was asked for, or one that is usual in a header."""
    named = {wanted, roles.label, *roles.ids}
    return any(
        (cell in named and not cell.isdecimal())
        or TEXT.fullmatch(cell)
        or (len(rows[0]) > 1 and cell.lower() in ("id", "label"))
        for cell in rows[0]
    )


def _open(path: Path, roles: Roles, wanted: str | None) -> Table:
    """Texts can look like a header, so one of unknown names must be short and free of numbers."""
    table = open_table(path, lambda rows: _names_columns(rows, roles, wanted), spaces=False)
    if table.named or wanted in table.kinds:
        return table
    cells = [str(column[0]) for column in texts(table.read().slice(0, 1)).values()]
    if any(len(cell.split()) > 3 or NUMBER.fullmatch(cell) for cell in cells):
        raise ValueError(
            f"its first row could be data or a header ({some(cell[:40] for cell in cells)}): give "
            "--text-column the column's name or, if there is no header, its number from 1"
        )
    header = list(filter(None, cells))
    return open_table(path, lambda rows: list(filter(None, rows[0])) == header, spaces=False)


def _text_column(sheet: Columns, roles: Roles) -> str:
    """The only column that could hold the texts, or the one that is called ``text``."""
    starts = {name: "".join(cells[cells != ""][:100]) for name, cells in sheet.items()}
    found = [name for name in sheet if name != roles.label and any(map(str.isalpha, starts[name]))]
    for is_likely in (
        TEXT.fullmatch,
        lambda name: not roles.is_label(name),
        lambda name: _is_prose(sheet[name]),
        lambda name: not roles.is_id(name),
    ):
        found = list(filter(is_likely, found)) or found
    if len(found) > 1:
        raise ValueError(f"{some(found)} could each be the texts: choose with --text-column")
    if not found or not (_is_prose(sheet[found[0]]) or roles.is_feature(found[0])):
        raise ValueError(f"none of {some(sheet)} looks like texts: choose with --text-column")
    return found[0]


def _is_prose(cells: Array) -> bool:
    """False for codes, dates and a few short categories."""
    filled = [cell[:200] for cell in cells[cells != ""][:1000]]
    categories = 2 * len(set(filled)) <= len(filled) and all(len(c.split()) <= 3 for c in filled)
    return not categories and 2 * len(list(filter(WORDS.search, filled))) >= len(filled)


def _ids(path: Path, sheet: Columns, roles: Roles, rows: int) -> Columns:
    """The columns that were named, or the first that tells the rows apart, or row numbers."""
    if roles.ids:
        first, *rest = roles.ids
        if taken := {"ids", "X", "y", "copy", "empty"}.intersection(rest):
            raise ValueError(f"the output has its own {some(taken)}: rename it, or name it first")
        return {"ids": sheet[first]} | {name: sheet[name] for name in rest}
    names = [name for name in sheet if roles.is_id(name) and not roles.is_named(name)]
    names.sort(key=lambda name: (name.lower() not in ("id", "ids"), bool(INDEX.fullmatch(name))))
    for name in names:
        if len(set(sheet[name]) - {""}) == rows:
            return {"ids": sheet[name]}
    if names:
        warnings.warn(
            f"{path}: column {names[0]!r} has blanks or repeats, so the ids are row numbers from "
            "0. Name it with --id-column to use it anyway",
            stacklevel=3,
        )
    return {"ids": np.arange(rows).astype(str)}
