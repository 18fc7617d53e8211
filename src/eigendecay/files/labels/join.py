"""Matching a second file's labels to the rows of the embeddings."""

import re
from itertools import product

import numpy as np

from eigendecay.arrays import Array
from eigendecay.files.columns.roles import INDEX, Roles
from eigendecay.files.errors import some
from eigendecay.files.labels.ids import Places, are_files, are_numbers, is_serial, locate, plain
from eigendecay.files.labels.values import Columns

ROW = "row number"
BOOKKEEPING = re.compile(r"annotator|(created|updated)_at|lead_time|agreement")  # Label Studio's.
Pair = tuple[str, str]  # A column of the sheet, and one of the embeddings.


def match_labels(
    sheet: Columns, ids: Columns, rows: int, roles: Roles, match: str | None
) -> tuple[Array, str]:
    """The text of each row's label, and how it was found, in words."""
    roles.check_present(sheet | ids)
    name = roles.label_among(sheet)
    keys = {key: cells for key, cells in sheet.items() if key != name and len(sheet) > 1}
    if match not in (None, "order", *keys):
        raise ValueError(f"--match takes {some(['order', *keys], 12)}, not {match!r}")
    asked = [key for key in keys if (key in roles.ids if match is None else key == match)]
    ids = {n: cells for n, cells in ids.items() if n in asked or identifies(n, cells, roles)}
    pairs = [] if match == "order" else possible_pairs(keys, ids, asked, roles)
    if found := best_pair(pairs, keys, ids, rows, trusted=bool(asked)):
        (key, target), places = found
        name, labels = label_column(sheet, name, key, roles)
        text = joined(key, sheet[key], places, labels, rows)
        return text, f"{name}, matched on {key!r} to the embeddings' {target!r}"
    name, labels = label_column(sheet, name, None, roles)
    if match != "order":
        check_unnamed({k: v for k, v in keys.items() if v is not labels}, ids, roles, asked)
    if len(labels) != rows:
        raise ValueError(
            f"has {len(labels)} labels for {rows} rows: give one per row (blank if unknown) "
            "under the header 'label', or add a column of ids that the embeddings also have"
        )
    return labels, f"{name}, matched by row order"


def identifies(name: str, cells: Array, roles: Roles) -> bool:
    """False for categories, for measurements and for pandas' row numbers, which are often reset."""
    if INDEX.fullmatch(name) and name not in roles.ids:
        return not is_serial(cells)
    values = (cell for cell in set(cells) if cell and not re.fullmatch(r"-?\d+\.0*[1-9].*", cell))
    return roles.is_id(name) or 2 * len(list(values)) > len(cells)


def possible_pairs(keys: Columns, ids: Columns, asked: list[str], roles: Roles) -> list[Pair]:
    """Beside file names, a number is only compared with ids that are no mere count."""
    if asked:
        alike = [(key, key) for key in asked if key in ids]
        targets = [name for name in roles.ids if name in ids] or ("row" not in asked and ids)
        return alike or list(product(asked, targets or [ROW]))
    files, their_files = (any(map(are_files, side.values())) for side in (keys, ids))
    names = any(identifies(k, v, roles) and not are_numbers(v) for k, v in keys.items())

    def fits(key: str, target: str) -> bool:
        if not are_numbers(keys[key]):
            return True
        if INDEX.fullmatch(key) and (is_serial(keys[key]) or not INDEX.fullmatch(target)):
            return False
        if not are_numbers(ids[target]):
            return not (files or key == "row" or (names and is_serial(keys[key])))
        return not (files and (their_files or is_serial(ids[target])))

    numbered = [("row", ROW)] if "row" in keys and "row" not in ids else []
    return [pair for pair in product(keys, ids) if fits(*pair)] + numbered


def best_pair(
    pairs: list[Pair], keys: Columns, ids: Columns, rows: int, trusted: bool
) -> tuple[Pair, Places] | None:
    """Text goes before numbers, exact before loose, and then columns of one name before others."""
    places, ranks = {}, {}
    for key, target in pairs:
        cells, values = keys[key], np.arange(rows).astype(str) if target == ROW else ids[target]
        places[key, target] = found = locate(cells, values, trusted)
        hits = [(cell, runs[0].start) for cell, runs in zip(cells, found, strict=True) if runs]
        exact = all(plain(cell) == plain(values[row]) for cell, row in hits)
        alike = key == target and (len(cells) == rows or not is_serial(cells))
        ranks[key, target] = not are_numbers(cells), exact, alike
    # A column such as 'fold' finds few rows, and is no rival.
    counts = {pair: len({runs[0] for runs in places[pair] if runs}) for pair in pairs}
    if not (pairs := [pair for pair in pairs if 2 * counts[pair] > max(counts.values())]):
        return None
    best = max(pairs, key=ranks.__getitem__)
    if rivals := [p for p in pairs if ranks[p] == ranks[best] and places[p] != places[best]]:
        options = " or ".join(f"{key!r} on {target!r}" for key, target in [best, *rivals])
        raise ValueError(f"could be matched by {options}: choose with --match or --id-column")
    return best, places[best]


def check_unnamed(others: Columns, ids: Columns, roles: Roles, asked: list[str]) -> None:
    """Refuse to go by order if a column names the rows. Without ids, it may count them."""
    for key, cells in others.items():
        names_rows = key in asked or identifies(key, cells, roles) or INDEX.fullmatch(key)
        theirs = [name for name in ids if INDEX.fullmatch(name) or not INDEX.fullmatch(key)]
        if names_rows and (theirs or not is_serial(cells)):
            have = f"ids such as {some(next(iter(ids.values()))[:2])}" if ids else "no ids"
            raise ValueError(
                f"column {key!r} names rows, such as {some(cells[:2])}, and the embeddings have "
                f"{have}. If both files are in the same order, pass --match order. If the column "
                f"holds {'their ids' if ids else 'row numbers from 0'}, pass --match {key!r}"
            )


def label_column(
    sheet: Columns, name: str | None, key: str | None, roles: Roles
) -> tuple[str, Array]:
    """Unless one is named, the labels are the one column that is left, or several one-hot ones."""

    def is_other(name: str) -> bool:
        counts = name.isdecimal() and is_serial(sheet[name])
        return counts or bool(BOOKKEEPING.fullmatch(name)) or are_files(sheet[name])

    rest = [other for other in sheet if other != key] if name is None else [name]
    for unlikely in (roles.is_id, is_other):
        rest = [other for other in rest if not unlikely(other)] or rest
    if name is None and rest in ([""], ["id"], ["ID"], ["row"]) and is_serial(sheet[rest[0]]):
        raise ValueError("numbers its rows but has no labels: add them, or pass --label-column")
    if len(rest) == 1 and (len(sheet) > 1 or not roles.is_id(rest[0])):
        return f"column {rest[0]!r}", sheet[rest[0]]
    cells = np.array([list(map(plain, sheet[other])) for other in rest])
    if len(rest) > 1 and (cells != "0").sum() == (cells == "1").any(axis=0).sum() == len(cells.T):
        labels = np.array(rest, object)[(cells == "1").argmax(axis=0)]
        return f"the one-hot columns {some(rest, 2)}", labels
    raise ValueError(f"choose the labels among {some(rest)} with --label-column")


def joined(name: str, keys: Array, places: Places, labels: Array, rows: int) -> Array:
    listed = [entry for entry in zip(keys, places, labels, strict=True) if entry[2]]
    if unknown := [key for key, place, _ in listed if not place]:
        hint = f" (if only folders differ, try --match {name!r})" * ("/" in plain(unknown[0]))
        raise ValueError(f"no row of the embeddings has the id {some(unknown, 3)}{hint}")
    result = np.full(rows, "", object)
    for key, (run, *others), label in listed:
        if others:
            raise ValueError(f"{len(others) + 1} rows of the embeddings have the id {key!r}")
        if result[run.start] not in ("", label):
            raise ValueError(f"{key!r} is labelled both {result[run.start]!r} and {label!r}")
        result[run.start : run.stop] = label
    return result
