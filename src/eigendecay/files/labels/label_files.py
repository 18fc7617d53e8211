"""The columns of a second file that holds labels."""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from eigendecay.arrays import Array
from eigendecay.files.columns.roles import ID, LABEL, Roles
from eigendecay.files.errors import some
from eigendecay.files.formats.arrays import READERS
from eigendecay.files.formats.suffixes import PARQUET
from eigendecay.files.labels.join import Columns, locate
from eigendecay.files.labels.values import as_text, is_whole
from eigendecay.files.predictions import unguarded


def read_sheet(path: Path, roles: Roles, ids: Columns, rows: int) -> Columns:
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

    from eigendecay.files.formats.delimited import Delimited
    from eigendecay.files.formats.parquet import ParquetTable
    from eigendecay.files.formats.tables import check_names, texts

    if path.suffix.lower() in PARQUET:
        return texts(ParquetTable(path).table)
    file = Delimited(path, spaces=False)
    table = file.read(file.lines[1] if file.row_names else 1, blank_rows=file.width == 1)
    above = file.head[0] if file.row_names else []
    columns = [
        np.array([unguarded(cell) for cell in (*above[i : i + 1], *column)], object)
        for i, column in enumerate(texts(table).values())
    ]
    if file.width == 1:
        return {roles.label or "label": one_column(list(columns[0]), roles, rows)}
    columns = [column for column in columns if any(column)]
    if len(columns[0]) > 1 and not columns[-1][0] and any(LABEL.fullmatch(c[1]) for c in columns):
        raise ValueError("its second row looks like the header: remove any title above it")
    if not has_header(columns, roles, ids):
        return {str(i + 1): column for i, column in enumerate(columns)}
    check_names([column[0] for column in columns])
    return {column[0]: column[1:] for column in columns}


def one_column(lines: list[str], roles: Roles, rows: int) -> Array:
    """One label a line. A blank line is an unlabelled row, unless the rows have theirs without."""
    first, *rest = [line for line in lines if line]
    counts = Counter(rest)
    header = first == roles.label or (LABEL.fullmatch(first) and first not in counts)
    # One line too many, and only the first is not a class of several rows.
    header = header or (
        len(lines) == rows + 1 and min(counts.values(), default=0) > 1 > counts[first]
    )
    if header:
        lines = lines[lines.index(first) + 1 :]
    filled = [line for line in lines if line]
    while len(lines) > rows and not lines[-1]:
        lines.pop()
    labels = filled if len(filled) == rows else lines
    doubtful = len(labels) == rows + 1 or (len(labels) == rows and len(counts) < len(rest))
    if doubtful and not (header or counts[first] or is_whole(first)) and first == labels[0]:
        raise ValueError(
            f"{first!r} could be a header or a label: name it with --label-column, "
            "or start the file with the line 'label'"
        )
    return np.array(labels, object)


def has_header(columns: list[Array], roles: Roles, ids: Columns) -> bool:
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
