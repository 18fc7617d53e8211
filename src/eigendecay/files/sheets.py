"""The columns of a second file that holds labels."""

import re
from pathlib import Path

import numpy as np

from eigendecay.arrays import Array
from eigendecay.files.errors import some
from eigendecay.files.join import locate
from eigendecay.files.labels import WHOLE, as_text
from eigendecay.files.predictions import unguarded
from eigendecay.files.roles import ID, LABEL, PARQUET, Roles
from eigendecay.files.tensors import READERS


def read_sheet(path: Path, roles: Roles, ids: dict[str, Array], rows: int) -> dict[str, Array]:
    """Each column as text. ``ids`` and ``rows`` are those of the embeddings."""
    if reader := READERS.get(path.suffix.lower()):
        arrays = reader(path)
        name = next(iter(arrays)) if len(arrays) == 1 else roles.label_among(arrays)
        if name is None:
            raise ValueError(f"choose the labels among {some(arrays)} with --label-column")
        return {
            key: as_text(key, array)
            for key, array in arrays.items()
            if key == name or (roles.is_id(key) and array.shape[:1] == arrays[name].shape[:1])
        }
    if path.suffix.lower() in PARQUET:
        from eigendecay.files.tables import read_table

        return read_table(path).other_columns(())
    return read_text(path, roles, ids, rows)


def read_text(path: Path, roles: Roles, ids: dict[str, Array], rows: int) -> dict[str, Array]:
    from eigendecay.files.delimited import filled, find_delimiter, records, rectangular

    delimiter = find_delimiter(path)
    lines = [list(map(unguarded, row)) for _, row in rectangular(filled(path, delimiter))]
    if not lines:
        raise ValueError("is empty")
    if len(lines[0]) == 1:
        lines_with_blanks = [unguarded("".join(row)) for _, row in records(path, delimiter)]
        return {roles.label or "label": one_column(lines_with_blanks, roles, rows)}
    columns = [column for column in np.array(lines, object).T if any(column)]
    if not has_header(columns, roles, ids):
        return {str(i + 1): column for i, column in enumerate(columns)}
    if len(named := {column[0]: column[1:] for column in columns}) < len(columns):
        raise ValueError(f"two of the columns {some(lines[0])} have the same name")
    return named


def one_column(lines: list[str], roles: Roles, rows: int) -> Array:
    """One label a line. A blank line is an unlabelled row, unless the rows have theirs without."""
    first, *rest = filled = [line for line in lines if line]
    header = first == roles.label or (LABEL.fullmatch(first) and first not in rest)
    if header:
        lines, filled = lines[lines.index(first) + 1 :], rest
    while len(lines) > rows and not lines[-1]:
        lines = lines[:-1]
    labels = filled if len(filled) == rows else lines
    if not header and first == labels[0] and not WHOLE.fullmatch(first) and first not in rest:
        repeats = len(set(rest)) < len(rest)
        if len(labels) == rows + 1 or (len(labels) == rows and repeats):
            raise ValueError(
                f"{first!r} could be a header or a label: name it with --label-column, "
                "or start the file with the line 'label'"
            )
    return np.array(labels, object)


def has_header(columns: list[Array], roles: Roles, ids: dict[str, Array]) -> bool:
    """Every cell is text, so a header shows by its words, or by naming no row and no class."""
    first = [column[0] for column in columns]
    given = {name for name in (roles.label, *roles.ids, *ids) if not str(name).isdecimal()}
    if not first[0] or given & set(first) - {""}:
        return True
    if any(c[0] in c[1:] for c in columns) or any(any(locate(first, v)) for v in ids.values()):
        return False
    if any(LABEL.fullmatch(cell) or (ID.fullmatch(cell) and "." not in cell) for cell in first):
        return True
    return bool(ids) and not re.search(r"[\d./]", "".join(first))
