"""The columns of a second file that holds labels."""

import re
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np

from eigendecay.arrays import Array
from eigendecay.files.columns.roles import ID, LABEL, Roles
from eigendecay.files.errors import naming, some
from eigendecay.files.formats.arrays import READERS
from eigendecay.files.formats.suffixes import JSON, PARQUET, suffix_of
from eigendecay.files.labels.ids import are_files, is_file, locate
from eigendecay.files.labels.values import Columns, as_text, is_whole
from eigendecay.files.predictions import unguarded
from eigendecay.files.shards import shards_of, stacked

# A file's name, which may have spaces, or one word. Then the label.
NAME_AND_LABEL = re.compile(r"(.+?\.[A-Za-z]\w{1,3}|\S+(?=\s)|.*)(?:\s+(.+))?", re.DOTALL)


def read_labels(path: Path, roles: Roles, ids: Columns, rows: int) -> Columns:
    """Each column of a file or folder as text. ``ids`` and ``rows`` are those of the embeddings."""
    sheets = []
    for shard in shards_of(path):
        with naming(shard):
            sheets.append(read_sheet(shard, roles, ids, rows))
    return stacked(sheets, [max(map(len, sheet.values()), default=0) for sheet in sheets])


def read_sheet(path: Path, roles: Roles, ids: Columns, rows: int) -> Columns:
    if reader := READERS.get(suffix_of(path)):
        arrays = {key: np.atleast_1d(array.squeeze()) for key, array in reader(path).items()}
        name = next(iter(arrays)) if len(arrays) == 1 else roles.label_among(arrays)
        if name is None:
            raise ValueError(f"choose the labels among {some(arrays)} with --label-column")
        return {key: as_text(key, a) for key, a in arrays.items() if a.shape == arrays[name].shape}

    from eigendecay.files.formats.any_table import open_table
    from eigendecay.files.formats.tables import texts

    table = open_table(path, partial(has_header, roles=roles, ids=ids), spaces=False)
    if lists := [n for n, kind in table.kinds.items() if kind == "list" and roles.is_label(n)]:
        raise ValueError(f"column {lists[0]!r} holds lists: give one class per row")
    sheet = texts(cells := table.read())
    if suffix_of(path) not in PARQUET:
        sheet = {n: np.array(list(map(unguarded, text)), object) for n, text in sheet.items()}
    if suffix_of(path) in JSON and len(cells) == 1 and are_files(files := np.array(list(sheet))):
        return {"file": files, "label": np.concatenate(list(sheet.values()))}  # {"1.jpg": "cat"}
    if len(sheet) != 1:
        return sheet
    ((name, lines),) = sheet.items()
    if not table.named and (pairs := split_pairs(lines, roles, ids)):
        return pairs
    if len(lines) > 9 and are_files(lines):
        raise ValueError("lists files but no labels")
    if not table.named:
        name, lines = roles.label or "label", without_header(list(lines), roles, rows)
    # A blank line is an unlabelled row, unless the rows have their labels without it.
    return {name: lines[lines != ""] if np.count_nonzero(lines) == rows else trimmed(lines, rows)}


def trimmed(lines: Array, rows: int) -> Array:
    return lines if any(lines[rows:]) else lines[:rows]


def split_pairs(lines: Array, roles: Roles, ids: Columns) -> Columns | None:
    """The two columns of lines such as ``cats/1.jpg 3``, or None for ``golden retriever``."""
    found = [NAME_AND_LABEL.fullmatch(line) for line in lines if line]
    rows = [list(pair.groups("")) for pair in found if pair]
    names = ["1", "2"]
    if not (any(label for _, label in rows) and (rows[0][1] or is_file(rows[0][0]))):
        return None
    if len(rows) > 1 and has_header(rows[:30], roles, ids):
        names, *rows = rows
    keys, labels = np.array(rows, object).T
    named = [set(keys[[bool(runs) for runs in locate(keys, values)]]) for values in ids.values()]
    known = 2 * len(set(filter(str.isdecimal, keys)).union(*named)) > len(keys) or are_files(keys)
    # Classes recur. So if no first word does, while the rest of the line does, it is a name.
    if known or len(set(keys)) == len(keys) > max(9, 2 * len(set(labels))):
        return dict(zip(names, (keys, labels), strict=True))
    return None


def without_header(lines: list[str], roles: Roles, rows: int) -> Array:
    """One label a line, under a header that may have any name."""
    first, *rest = [line for line in lines if line]
    counts = Counter(rest)
    # One line too many, and only the first is not a class of several rows.
    spare = len(lines) == rows + 1 and min(counts.values(), default=0) > 1
    if first not in counts and (spare or LABEL.fullmatch(first)):
        return np.array(lines[lines.index(first) + 1 :], object)
    size = rows if len(rest) + 1 == rows else len(trimmed(np.array(lines, object), rows))
    doubtful = size == rows + 1 or (size == rows and len(counts) < len(rest))
    if doubtful and not (counts[first] or is_whole(first) or roles.label) and first == lines[0]:
        raise ValueError(
            f"{first!r} could be a header or a label: name it with --label-column, "
            "or start the file with the line 'label'"
        )
    return np.array(lines, object)


def has_header(rows: list[list[str]], roles: Roles, ids: Columns) -> bool:
    """Every cell is text, so a header shows by its words, or by naming no row and no class."""
    first = rows[0]
    if any(cell in (roles.label, *roles.ids, *ids) for cell in first if cell.strip("0123456789")):
        return True
    if len(first) == 1:
        return first[0].lower() in ("label", "labels", "class") and first not in rows[1:]
    words = sum(bool(LABEL.fullmatch(cell) or ID.fullmatch(cell)) for cell in first)
    recurs = any(a == b != "" for row in rows[1:] for a, b in zip(first, row, strict=False))
    if recurs or any(map(is_file, first)):
        return not first[0] and all(row[0] for row in rows[1:])  # pandas' index over a column 0.
    names_a_row = (any(locate(np.array(first), values)) for values in ids.values())
    if first[0] and words < 2 and any(names_a_row):
        return False
    if words or not first[0] or any(map(is_file, rows[:2][-1])):
        return True
    return bool(ids) and not re.search(r"[\d./]", "".join(first))
