"""Matching a second file's labels to the rows of the embeddings."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby

import numpy as np

from eigendecay.arrays import Array
from eigendecay.files.columns.roles import INDEX, Roles
from eigendecay.files.errors import some

Columns = dict[str, Array]
Places = list[list[range]]  # For each cell, the runs of rows that it could mean.
SUFFIX = re.compile(r"(?<=[^/])\.[A-Za-z]\w{1,3}$")


def match_labels(sheet: Columns, ids: Columns, rows: int, roles: Roles) -> Array:
    """The text of each row's label: by id if both sides have ids, and otherwise in order."""
    roles.check_present(sheet | ids)
    if not any(map(len, sheet.values())):
        raise ValueError("has no rows")
    name = roles.label_among(sheet)
    keys = {key: values for key, values in identifying(sheet, roles).items() if key != name}
    targets = identifying(ids, roles)
    if not targets and "row" in keys:
        targets = {"row": np.arange(rows).astype(str)}
    key, places = None, None
    if targets and len(keys) > (name is None):
        key, places = best_key(keys, targets, roles)
    if name is None:
        rest = [other for other in keys if other != key]
        rest = [other for other in rest if not roles.is_id(other)] or rest
        if len(rest) != 1 or (len(sheet) == 1 and roles.is_id(rest[0])):
            among = some(other for other in sheet if other != key)
            raise ValueError(f"choose the labels among {among} with --label-column")
        name = rest[0]
    if key is not None and places is not None:
        return joined(sheet[key], places, sheet[name], rows)
    if len(sheet[name]) != rows:
        raise ValueError(
            f"has {len(sheet[name])} labels for {rows} rows: give one a row (blank if unknown) "
            "under the header 'label', or add a column of ids that the embeddings also have"
        )
    if any((sheet[index] != ids[index]).any() for index in sheet.keys() & ids.keys()):
        raise ValueError("its index is not that of the embeddings: name the column in both files")
    for other in sheet.keys() - ids.keys() - {name}:
        if roles.is_id(other) and shuffled_numbers(sheet[other]):
            raise ValueError(
                f"column {other!r} holds row numbers out of order: call it 'row' to match on it "
                "(counting from 0), or remove it if the labels are in the order of the embeddings"
            )
    return sheet[name]


def shuffled_numbers(cells: Array) -> bool:
    """Whether ``cells`` are consecutive whole numbers in another order than their own."""
    if not all(map(str.isdecimal, cells)):
        return False
    numbers = list(map(int, cells))
    ordered = list(range(min(numbers), min(numbers) + len(numbers)))
    return numbers != ordered == sorted(numbers)


def identifying(columns: Columns, roles: Roles) -> Columns:
    """All but pandas' row numbers, which are often reset and then identify nothing."""
    return {
        name: values
        for name, values in columns.items()
        if name in roles.ids or not (INDEX.fullmatch(name) and all(map(str.isdecimal, values)))
    }


def best_key(keys: Columns, targets: Columns, roles: Roles) -> tuple[str, Places]:
    """The column that identifies the most rows, and the rows that each of its cells names."""
    pairs = [(key, target) for key in keys for target in targets]
    pairs = [pair for pair in pairs if pair[0] in roles.ids] or pairs
    found = []
    for key, target in pairs:
        in_order = np.array_equal(keys[key], targets[target]) and len(set(keys[key])) > 1
        places = locate(keys[key], targets[target])
        identified = len({place[0] for place in places if len(place) == 1})
        if in_order:  # Repeated ids do no harm then.
            places = [[range(row, row + 1)] for row in range(len(places))]
        found.append(((identified, key == target, roles.is_id(key), any(places)), key, places))
    best, key, places = max(found, key=lambda entry: entry[0])
    if not any(places):
        raise ValueError(
            f"no column matches the embeddings' ids: {key!r} has {some(keys[key], 2)} "
            f"where they have {some(targets[pairs[0][1]], 2)}"
        )
    if rivals := [name for score, name, other in found if score == best and other != places]:
        raise ValueError(f"{some([key, *rivals])} could each be the id: choose with --id-column")
    return key, places


def locate(keys: Iterable[str], ids: Iterable[str]) -> Places:
    """The rows with each id. Paths may use either slash, start in another folder or lack a suffix.

    Consecutive rows with one id are views of one item, and count as one match.
    """

    def plain(text: str) -> str:
        return unicodedata.normalize("NFC", text).replace("\\", "/").removeprefix("./")

    exact, partial = defaultdict(list), defaultdict(list)
    names = list(map(plain, keys))
    wanted = {name.rpartition("/")[2] for name in names}
    stop = 0
    for text, views in groupby(map(plain, ids)):
        run = range(stop, stop := stop + len(list(views)))
        name = text.rpartition("/")[2]
        if text and (name in wanted or SUFFIX.sub("", name) in wanted):
            exact[text].append(run)
            while text:
                for form in {text, SUFFIX.sub("", text)}:
                    partial[form].append(run)
                text = text.partition("/")[2]
    places = [exact.get(name) or partial.get(name, []) for name in names]
    while not any(places) and len({name.partition("/")[0] for name in names if name}) == 1:
        names = [name.partition("/")[2] for name in names]
        places = [exact.get(name, []) for name in names]
    return places


def joined(keys: Array, places: Places, labels: Array, rows: int) -> Array:
    listed = [entry for entry in zip(keys, places, labels, strict=True) if entry[2]]
    if unknown := [key for key, place, _ in listed if not place]:
        raise ValueError(f"no row of the embeddings has the id {some(unknown, 3)}")
    result = np.full(rows, "", object)
    for key, (run, *others), label in listed:
        if others:
            raise ValueError(f"{len(others) + 1} rows of the embeddings have the id {key!r}")
        if result[run.start] not in ("", label):
            raise ValueError(f"{key!r} is labelled both {result[run.start]!r} and {label!r}")
        result[run.start : run.stop] = label
    return result
