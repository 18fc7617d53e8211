"""Matching a second file's labels to the rows of the embeddings."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby, product

import numpy as np

from eigendecay.arrays import Array
from eigendecay.files.columns.roles import INDEX, Roles
from eigendecay.files.errors import some
from eigendecay.files.labels.ids import Places, is_file, locate, plain
from eigendecay.files.labels.values import Columns

ROW = "row number"
BOOKKEEPING = re.compile(r"annotator|(created|updated)_at|lead_time|agreement")  # Label Studio's.


@dataclass(frozen=True)
class Match:
    """The rows that the sheet's column ``key`` names among the embeddings' ``target``."""

    key: str
    target: str
    places: Places
    rank: tuple[bool, bool, bool]

    @property
    def found(self) -> int:
        return len({place[0] for place in self.places if place})


def match_labels(
    sheet: Columns, ids: Columns, rows: int, roles: Roles, match: str | None
) -> tuple[Array, str]:
    """The text of each row's label, and how it was found, in words."""
    roles.check_present(sheet | ids)
    if match not in (None, "order", *sheet):
        raise ValueError(f"--match takes 'order' or one of {some(sheet)}, got {match!r}")
    name = roles.label_among(sheet)
    keys = {key: cells for key, cells in sheet.items() if key != name and len(sheet) > 1}
    best = None if match == "order" else best_match(keys, ids, rows, roles, match)
    name, labels = label_column(sheet, name, best.key if best else None, roles)
    if best:
        text = joined(best, sheet[best.key], labels, rows)
        return text, f"{name}, matched on {best.key!r} to the embeddings' {best.target!r}"
    if match != "order":
        check_unnamed({k: v for k, v in keys.items() if v is not labels}, ids, roles, match)
    if len(labels) != rows:
        raise ValueError(
            f"has {len(labels)} labels for {rows} rows: give one a row (blank if unknown) "
            "under the header 'label', or add a column of ids that the embeddings also have"
        )
    return labels, f"{name}, matched by row order"


def best_match(
    keys: Columns, ids: Columns, rows: int, roles: Roles, match: str | None
) -> Match | None:
    """Text goes before numbers, then exact matches, then a column that both files name alike."""
    asked = [key for key in keys if (key in roles.ids if match is None else key == match)]
    files = [key for key, cells in keys.items() if not asked and most(map(is_file, filled(cells)))]
    targets = {name: cells for name, cells in ids.items() if identifies(name, cells, roles)}
    pairs = [(key, key) for key in asked if key in ids] or [
        (key, target)
        for key, target in product(asked or keys, targets)
        if asked or may_name(key, keys[key], target, targets[target], bool(files))
    ]
    pairs += [
        (k, ROW)
        for k in asked or keys
        if k not in ids and (k == "row" or (k in asked and not targets))
    ]
    matches = []
    for key, target in pairs:
        cells, values = keys[key], np.arange(rows).astype(str) if target == ROW else ids[target]
        same = np.array_equal(cells, values)  # Repeated ids do no harm then.
        places = (
            [[range(i, i + 1)] for i in range(rows)] if same else locate(cells, values, bool(asked))
        )
        exact = all(
            plain(values[p[0][0]]) == plain(c) for c, p in zip(cells, places, strict=True) if p
        )
        named = target in roles.ids or (key == target and (same or not is_serial(cells)))
        rank = (
            not (are_numbers(cells) or are_numbers(values)),
            exact,
            named or bool(asked and target == ROW),
        )
        matches.append(Match(key, target, places, rank))
    # A column such as 'fold' or 'split' finds few rows, and is no rival.
    enough = max((found.found for found in matches), default=0) // 2
    if not (matches := [found for found in matches if found.found > enough]):
        return None
    best = max(matches, key=lambda found: found.rank)
    if rivals := [m for m in matches if m.rank == best.rank and m.places != best.places]:
        options = (f"{found.key!r} on {found.target!r}" for found in [best, *rivals])
        option = "--id-column" if rivals[0].key == best.key else "--match COLUMN"
        raise ValueError(f"could be matched by {' or '.join(options)}: choose with {option}")
    files = [key for key in files if all(m.places != best.places for m in matches if m.key == key)]
    values = ids.get(best.target, np.array([]))
    if files and best.key != "row" and (is_serial(values) or 2 * len(set(values)) <= rows):
        raise ValueError(
            f"the files in {files[0]!r} are not the embeddings' ids, and {best.key!r} may fit "
            f"those by chance: if it names their rows, pass --match {best.key!r}"
        )
    return best


def identifies(name: str, cells: Array, roles: Roles) -> bool:
    """False for categories, and for pandas' row numbers, which are often reset."""
    if INDEX.fullmatch(name) and name not in roles.ids:
        return not is_serial(cells)
    return roles.is_id(name) or 2 * len(set(cells)) > max(2, len(list(groupby(cells))))


def may_name(key: str, cells: Array, target: str, values: Array, beside_files: bool) -> bool:
    """A number is no file's name beside a column of files, and an index is only another index."""
    if not are_numbers(cells):
        return True
    if INDEX.fullmatch(key):
        return bool(INDEX.fullmatch(target)) and not is_serial(cells)
    return are_numbers(values) or not (beside_files or key == "row")


def check_unnamed(others: Columns, ids: Columns, roles: Roles, match: str | None) -> None:
    """Refuse to go by order if a column names the rows, other than by counting them."""
    theirs = [cells for name, cells in ids.items() if identifies(name, cells, roles)]
    reordered = any(
        INDEX.fullmatch(n) and are_numbers(v) and not is_serial(v) for n, v in ids.items()
    )
    for key, cells in others.items():
        names = roles.is_id(key) or key == match or 2 * len(set(filled(cells))) > len(cells)
        counts = is_serial(cells) and not (reordered if INDEX.fullmatch(key) else theirs)
        if names and not (counts or most(re.fullmatch(r"-?\d*\.\d*[1-9]\d*", c) for c in cells)):
            have = f"ids such as {some(theirs[0][:2])}" if theirs else "no ids"
            raise ValueError(
                f"column {key!r} names rows, such as {some(cells[:2])}, but the embeddings have "
                f"{have}. If both files are in the same order, pass --match order. If the column "
                f"holds {'their ids' if theirs else 'row numbers from 0'}, pass --match {key!r}"
            )


def label_column(
    sheet: Columns, name: str | None, key: str | None, roles: Roles
) -> tuple[str, Array]:
    """Unless one is named, the labels are the one column that is left, or several one-hot ones."""
    rest = [other for other in sheet if other != key] if name is None else [name]
    for unlikely in (roles.is_id, BOOKKEEPING.fullmatch, lambda n: most(map(is_file, sheet[n]))):
        rest = [other for other in rest if not unlikely(other)] or rest
    if len(rest) == 1 and (len(sheet) > 1 or not roles.is_id(rest[0])):
        return f"column {rest[0]!r}", sheet[rest[0]]
    if len(rest) > 1 and all(set(map(plain, sheet[other])) <= {"0", "1"} for other in rest):
        hot = np.array([sheet[other].astype(float) for other in rest])
        if (hot.sum(axis=0) == 1).all():
            return f"the one-hot columns {some(rest, 2)}", np.array(rest, object)[
                hot.argmax(axis=0)
            ]
    raise ValueError(f"choose the labels among {some(rest)} with --label-column")


def joined(match: Match, keys: Array, labels: Array, rows: int) -> Array:
    listed = [entry for entry in zip(keys, match.places, labels, strict=True) if entry[2]]
    if unknown := [key for key, place, _ in listed if not place]:
        hint = f" (--match {match.key!r} lets folders differ)" if "/" in plain(unknown[0]) else ""
        raise ValueError(f"no row of the embeddings has the id {some(unknown, 3)}{hint}")
    result = np.full(rows, "", object)
    for key, (run, *others), label in listed:
        if others:
            raise ValueError(f"{len(others) + 1} rows of the embeddings have the id {key!r}")
        if plain(result[run.start]) not in ("", plain(label)):
            raise ValueError(f"{key!r} is labelled both {result[run.start]!r} and {label!r}")
        result[run.start : run.stop] = label
    return result


def filled(cells: Array) -> list[str]:
    return list(filter(None, cells))


def most(tests: Iterable[object]) -> bool:
    return sum(1 if test else -1 for test in tests) > 0


def are_numbers(cells: Array) -> bool:
    return most(plain(cell).isdecimal() for cell in filled(cells[:1000]))


def is_serial(cells: Array) -> bool:
    """Whether ``cells`` count up from 0 or 1."""
    return any(all(plain(c) == str(n) for n, c in enumerate(cells, first)) for first in (0, 1))
