"""A sheet for a person to type labels into, which ``read_embeddings`` matches to the right rows."""

import re
from contextlib import suppress
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from eigendecay.arrays import Array, IntArray
from eigendecay.files.columns.roles import INDEX, Roles
from eigendecay.files.embeddings import Embeddings
from eigendecay.files.labels.ids import is_serial
from eigendecay.files.labels.join import match_labels
from eigendecay.files.labels.label_files import read_labels
from eigendecay.files.labels.values import Columns
from eigendecay.files.predictions import guarded, save_rows

Lines = list[list[str]]
# Numbers and dates that a spreadsheet saves in another form, from which no id can be recovered.
REWRITTEN = re.compile(r"\d{12,}|\d+[eE]\d+|\d{1,4}([-/]\d{1,4}){1,2}([ T]\d\d?:[\d:.]+)?")


def skipped_rows(path: Path, data: Embeddings, roles: Roles, match: str | None) -> Array:
    """True for each row that the labels' file lists without a label.

    A file that lists most of the unlabelled rows is an export, and nobody has skipped them.
    """
    sheet, skipped = read_labels(path, roles, data.ids, len(data.X)), np.zeros(len(data.X), bool)
    if name := roles.label_among(sheet):
        listed = sheet | {name: np.full(len(sheet[name]), "listed", object)}
        with suppress(ValueError):  # Lines without a label need not name any row.
            skipped = match_labels(listed, data.ids, len(data.X), roles, match)[0] != ""
    unlabelled = data.first_views & ~data.labelled
    skipped &= unlabelled
    return skipped if 2 * skipped.sum() < unlabelled.sum() else np.zeros_like(skipped)


def holds_labels(path: Path, roles: Roles) -> bool:
    """Whether ``path`` is a sheet with anything in its column of labels."""
    with suppress(ValueError):
        sheet = read_labels(path, roles, {}, 0)
        return any(any(cells) for name, cells in sheet.items() if roles.is_label(name))
    return False


def worksheet(data: Embeddings, rows: IntArray, texts: Array | None, roles: Roles) -> Lines:
    """A header, and a line for each of ``rows`` with its ids, any text, and any label that it has.

    If the ids would not lead back to the rows, the sheet numbers the rows from 0 instead, and
    shows the ids in quotation marks so that nothing is matched on them.
    """
    ids = {
        "index" if INDEX.fullmatch(name) else name: cells[rows]
        for name, cells in data.ids.items()
        if name != "copy" and not (INDEX.fullmatch(name) and is_serial(cells))
    }
    shown = {} if texts is None or "text" in ids else {"text": texts[rows]}
    fragile = {name: cells for name, cells in ids.items() if any(map(REWRITTEN.fullmatch, cells))}
    stable = {name: cells for name, cells in ids.items() if name not in fragile}
    columns = stable | _quoted(fragile) | shown
    if not (stable and _leads_to(rows, columns, data, roles)):
        columns = {"row": rows.astype(str)} | (_quoted(ids | shown) if ids else shown)
        if _leads_to(rows, columns, data, roles) is False:
            raise ValueError(f"{data.path}: no sheet can name its rows: add a column of unique ids")
    labels = np.where(data.labelled[rows], "" if data.y is None else data.y[rows].astype(str), "")
    return _lines(columns, labels, roles)


def save_lines(path: Path, lines: Lines) -> None:
    save_rows(path, lines, all(map(str.isascii, chain(*lines))))


def _lines(columns: Columns, labels: Array, roles: Roles) -> Lines:
    lines = [[*columns, roles.label or "label"], *zip(*columns.values(), labels, strict=True)]
    return [[guarded(str(cell)) for cell in line] for line in lines]


def _quoted(columns: Columns) -> Columns:
    return {f"{n} (shown)": np.array([f"“{c}”" for c in columns[n]], object) for n in columns}


def _leads_to(rows: IntArray, columns: Columns, data: Embeddings, roles: Roles) -> bool | None:
    """Whether each line's label would go to its row alone. None if the reader would refuse."""
    marks = np.array([f"line {number}" for number in range(len(rows))], object)
    with TemporaryDirectory() as folder, suppress(ValueError):
        save_lines(path := Path(folder, "sheet.csv"), _lines(columns, marks, roles))
        sheet = read_labels(path, roles, data.ids, len(data.X))
        found = match_labels(sheet, data.ids, len(data.X), roles, None)[0]
        alone = np.count_nonzero(found[data.first_views]) == len(rows)
        return bool(alone and np.array_equal(found[rows], marks))
    return None
