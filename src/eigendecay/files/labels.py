"""Labels: their values, and matching a second file of them to the rows."""

import re
import unicodedata
from collections import defaultdict
from pathlib import Path

import numpy as np

from eigendecay.arrays import Array
from eigendecay.files.errors import some
from eigendecay.files.roles import ID, INDEX, LABEL, Roles
from eigendecay.files.tensors import READERS

# A whole number as Python, pandas (in a column with blanks) and numpy.savetxt print it.
WHOLE = re.compile(r"(0|-?[1-9]\d{0,14})(\.0)?|-?\d\.\d{18}e\+0\d")


def as_text(name: str, values: Array) -> Array:
    """One string a row. NaN is blank."""
    if values.ndim != 1 and values.shape[1:] != (1,):
        raise ValueError(f"{name!r} must hold one value a row, got shape {values.shape}")
    values = values.reshape(-1)
    if values.dtype.kind == "S":
        values = np.strings.decode(values, "utf-8")
    return np.array(["" if v != v else str(v).strip() for v in values.tolist()], object)


def as_classes(text: Array) -> tuple[Array, Array]:
    """Labels, as integers if all are plainly so, and the mask of the rows that have one."""
    distinct = set(text) - {""}
    if all(WHOLE.fullmatch(v) and float(v).is_integer() for v in distinct - {"nan"}):
        labelled = (text != "") & (text != "nan")
        return np.where(labelled, text, "0").astype(float).astype(np.int64), labelled
    if all(re.fullmatch(r"-?\d+\.\d+(e.*)?", v) for v in distinct) and (
        2 * len(distinct) > np.count_nonzero(text) and max(map(len, distinct)) > 5
    ):
        raise ValueError(
            f"the labels ({some(sorted(distinct), 2)}) are measurements, not classes: "
            "choose with --label-column and --features"
        )
    return np.array([unicodedata.normalize("NFC", v) for v in text]), text != ""


def read_labels(path: Path, roles: Roles, ids: dict[str, Array], rows: int) -> Array:
    """The label of each of ``rows`` rows as text, by id if there are ids and else in order."""
    columns = read_columns(path, roles, ids, rows)
    name = roles.label_among(columns)
    if roles.label is not None and name is None:
        raise ValueError(f"has no column {roles.label!r}, only {some(columns)}")
    keys = [key for key in columns if key != name and not INDEX.fullmatch(key)]
    targets = {key: values for key, values in ids.items() if not INDEX.fullmatch(key)}
    if not targets and "row" in keys:
        keys_to_try, targets = ["row"], {"row": np.arange(rows).astype(str)}
    else:
        keys_to_try = keys if name or len(keys) > 1 else []
    match = best_match({key: columns[key] for key in keys_to_try}, targets, roles)
    if name is None:
        rest = [key for key in keys if not (match and key == match[0])]
        rest = [key for key in rest if not roles.is_id(key)] or rest
        if len(rest) != 1:
            raise ValueError(f"choose the labels among {some(columns)} with --label-column")
        name = rest[0]
    labels = columns[name]
    if match:
        return joined(columns[match[0]], match[1], labels, rows)
    if len(labels) != rows:
        raise ValueError(
            f"has {len(labels)} labels for {rows} rows: give one a row (blank if unknown), "
            "or a column of ids that the embeddings also have"
        )
    for key in set(columns) & set(ids) - {name}:
        if (columns[key] != ids[key]).any():
            raise ValueError("its index is not that of the embeddings: name the column in both")
    return labels


def best_match(
    keys: dict[str, Array], targets: dict[str, Array], roles: Roles
) -> tuple[str, list[list[int]]] | None:
    """The column that identifies rows of the embeddings, and the rows that each cell names."""
    if not keys or not targets:
        return None
    pairs = [(key, target) for key in keys for target in targets]
    pairs = (
        [(key, target) for key, target in pairs if key == target and key in roles.ids]
        or [(key, target) for key, target in pairs if key == target and roles.is_id(key)]
        or pairs
    )
    found = [(key, locate(keys[key], targets[target])) for key, target in pairs]
    key, places = max(found, key=lambda pair: len({p[0] for p in pair[1] if len(p) == 1}))
    if not any(places):
        raise ValueError(
            f"no column matches the embeddings' ids: it has {some(keys[key], 2)} "
            f"where they have {some(targets[pairs[0][1]], 2)}"
        )
    return key, places


def locate(keys: Array, ids: Array) -> list[list[int]]:
    """The rows with each id. A file name may leave out folders, and may use either slash."""

    def plain(text: str) -> str:
        return unicodedata.normalize("NFC", text).replace("\\", "/").removeprefix("./")

    exact, tails = defaultdict(list), defaultdict(list)
    for row, text in enumerate(map(plain, ids)):
        exact[text].append(row)
        while text := text.partition("/")[2]:
            tails[text].append(row)
    return [exact.get(key) or tails.get(key, []) if key else [] for key in map(plain, keys)]


def joined(keys: Array, places: list[list[int]], labels: Array, rows: int) -> Array:
    listed = [entry for entry in zip(keys, places, labels, strict=True) if entry[2]]
    if unknown := [key for key, place, _ in listed if not place]:
        raise ValueError(f"no row of the embeddings has the id {some(unknown, 3)}")
    result = np.full(rows, "", object)
    for key, (row, *others), label in listed:
        if others:
            raise ValueError(f"{len(others) + 1} rows of the embeddings have the id {key!r}")
        if result[row] not in ("", label):
            raise ValueError(f"{key!r} is labelled both {result[row]!r} and {label!r}")
        result[row] = label
    return result


def read_columns(path: Path, roles: Roles, ids: dict[str, Array], rows: int) -> dict[str, Array]:
    if reader := READERS.get(path.suffix.lower()):
        arrays = reader(path)
        name = next(iter(arrays)) if len(arrays) == 1 else roles.label_among(arrays)
        if name is None:
            raise ValueError(f"choose the labels among {some(arrays)} with --label-column")
        columns = {name: as_text(name, arrays[name])}
        for key, array in arrays.items():
            if roles.is_id(key) and array.shape[:1] == arrays[name].shape[:1]:
                columns[key] = as_text(key, array)
        return columns
    if path.suffix.lower() in (".parquet", ".pq"):
        from eigendecay.files.tables import read_table

        table = read_table(path)
        return {name: table.text(name) for name in table.columns}
    return read_sheet(path, roles, ids, rows)


def read_sheet(path: Path, roles: Roles, ids: dict[str, Array], rows: int) -> dict[str, Array]:
    """A text file of labels. All its cells are text, so only their content shows a header."""
    from eigendecay.files.delimited import filled, find_delimiter, records, rectangular

    delimiter = find_delimiter(path)
    cells = np.array([row for _, row in rectangular(filled(path, delimiter))], object)
    if not len(cells):
        raise ValueError("is empty")
    first, rest = cells[0], cells[1:]
    header = any(
        LABEL.fullmatch(c) and c != "y" and c not in rest[:, i] for i, c in enumerate(first)
    )
    if cells.shape[1] == 1:
        header |= first[0] == roles.label or (first[0] == "y" and "y" not in rest)
        if len(cells) - header < rows:  # Here a blank line is an unlabelled row.
            lines = [row or [""] for _, row in records(path, delimiter)]
            while len(lines) - header > rows and lines[-1] == [""]:
                lines.pop()
            cells = np.array([row[:1] for row in lines], object)
        lone = cells[0, 0] and not WHOLE.fullmatch(cells[0, 0]) and cells[0, 0] not in rest
        repeats = len(set(rest[:, 0])) < len(rest)
        if not header and lone and (len(cells) == rows + 1 or (len(cells) == rows and repeats)):
            raise ValueError(
                f"{first[0]!r} could be a header or a label: name it with --label-column, "
                "or start the file with the line 'label'"
            )
    else:
        header |= first[0] == "" or any(
            (ID.fullmatch(cell) and "." not in cell) or cell in (*ids, *roles.ids) for cell in first
        )
        if not header and ids:  # A header is a row whose id is unknown, above known ones.
            header = not any(any(locate(first, values)) for values in ids.values()) and not any(
                "." in cell or cell in rest[:, i] for i, cell in enumerate(first)
            )
        header |= roles.label in first and not str(roles.label).isdecimal()
    names = list(cells[0]) if header else [str(i + 1) for i in range(cells.shape[1])]
    used = [(name, column) for name, column in zip(names, cells[int(header) :].T, strict=True)]
    used = [(name, column) for name, column in used if any(column) or LABEL.fullmatch(name)]
    if len(dict(used)) < len(used):
        raise ValueError(f"two of the columns {some(names)} have the same name")
    return dict(used)
