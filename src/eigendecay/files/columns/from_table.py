"""Which columns of a table are its features."""

import re
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from eigendecay.arrays import Array, check_shape
from eigendecay.files.columns.floats import numbers
from eigendecay.files.columns.roles import INDEX, Roles, stem
from eigendecay.files.errors import some
from eigendecay.files.formats.any_table import open_table
from eigendecay.files.formats.headers import names_features
from eigendecay.files.formats.tables import NUMBER, Table, texts
from eigendecay.files.labels.values import Columns

# Measurements have these names too, and show by their fractions.
MEASURE = re.compile(r"y|(.*[ _.])?(index|idx|path|name|file)s?|row|key", re.IGNORECASE)


def read_table(
    path: Path, roles: Roles, known: Sequence[str] | None
) -> tuple[Array, tuple[str, ...] | None, Columns]:
    """The features, their names if they have any, and the other columns as text."""
    table = open_table(path, names_features, spaces=True)
    named = named_features(table, roles, known)
    names = guessed_features(table, roles) if named is None else named
    check_shape("it", 0, len(names))
    cells, chosen = table.read(names), set(names)
    rest = [name for name in cells.column_names if name not in chosen]
    others = texts(cells.select([name for name in rest if table.kinds[name] != "list"]))
    listed = any(table.kinds[name] == "list" for name in names)
    if guessed := named is None and not listed:
        chosen |= measurements(table, others, roles, names)
        names = [name for name in table.kinds if name in chosen]
        others = {name: text for name, text in others.items() if name not in chosen}
    if not names:
        raise ValueError(f"no features were found among the columns {some(table.kinds)}")
    X = numbers(table, cells.select(names))
    if guessed and ends_in_sums(X):
        raise ValueError(
            f"{table.place(len(X) - 1)} is the sum of the others: remove it, or keep it by naming "
            "the features with --features"
        )
    if guessed and (odd := strangers(table, X, names, any(map(roles.is_label, others)))):
        raise ValueError(
            f"column {some(odd)} looks like a label or an id, not a feature: name it with "
            "--label-column or --id-column, or name the features with --features"
        )
    return X, tuple(names) if table.named and not listed else None, others


def named_features(table: Table, roles: Roles, known: Sequence[str] | None) -> list[str] | None:
    """The columns that an option names, or that were the features of another file."""
    if pattern := roles.features:
        free = [n for n, kind in table.kinds.items() if kind != "text" or roles.is_feature(n)]
        matching = [name for name in free if name == pattern or fnmatchcase(name, pattern)]
        return [name for name in matching if not (roles.is_named(name) or INDEX.fullmatch(name))]
    if known and table.named and set(known) <= table.kinds.keys():
        stems = set(map(stem, known))
        more = [name for name in table.kinds if roles.is_feature(name) and stem(name) in stems]
        return list(dict.fromkeys([*known, *more]))
    return None


def guessed_features(table: Table, roles: Roles) -> list[str]:
    """The one column of lists, or else every column of numbers or of a series such as f0, f1."""
    free = {name: kind for name, kind in table.kinds.items() if roles.is_feature(name)}
    counts = Counter(stem(name) for name, kind in free.items() if kind in ("number", "boolean"))
    series = [n for n in free if table.named and stem(n) != n and counts[stem(n)] > 1]
    if lists := [name for name, kind in free.items() if kind == "list"]:
        rivals = lists + [stem(name).replace("#", "*") for name in series[:1] if len(series) > 4]
        if len(rivals) > 1:
            raise ValueError(f"{some(rivals)} could each be the features: choose with --features")
        return lists
    # Beside a series, a true/false column is a note such as is_train.
    kinds = ("number",) if 2 * len(series) > counts.total() else ("number", "boolean")
    included = set(series)
    return [name for name, kind in free.items() if kind in kinds or name in included]


def measurements(table: Table, others: Columns, roles: Roles, features: list[str]) -> set[str]:
    """Columns of fractions that are named like labels or ids. In x1, x2, y the y is a target."""
    numbered = len(features) > 1 and all(stem(name) != name for name in features)
    return {
        name
        for name, cells in others.items()
        if MEASURE.fullmatch(name) and table.kinds[name] == "number" and not roles.is_named(name)
        if not (numbered and roles.is_label(name))
        if any(float(c.replace(",", ".")) % 1 for c in filter(NUMBER.fullmatch, cells[:10_000]))
    }


def strangers(table: Table, X: Array, names: list[str], has_labels: bool) -> list[str]:
    """Columns that are unlike the others, in their name or in holding whole numbers only."""
    numbered = np.array([stem(name) != name for name in names])
    odd = ~numbered & (numbered.mean() > 0.5)
    whole = (X[:64] == np.round(X[:64])).all(axis=0)
    whole[whole] = (X[:, whole] == np.round(X[:, whole])).all(axis=0)
    if not whole.all():
        for at in np.flatnonzero(whole):
            values = len(np.unique(X[:, at]))
            # Counts and flags are features, unless they could be the ids or the only labels.
            could_be_labels = not (has_labels or table.kinds[names[at]] == "boolean")
            odd[at] |= values > 1 and (could_be_labels or not table.named or values == len(X))
    elif names[0].isdecimal():  # Quantised or pixels, and no names to go by.
        spread = X.max(axis=0).astype(float) - X.min(axis=0)
        typical = np.median(spread[spread > 0]) if spread.any() else 0
        for edge in (0, -1):
            counts_up = len(X) > 5 and (np.diff(X[:, edge]) > 0).all()
            odd[edge] |= counts_up or 0 < spread[edge] < typical / 4 or spread[edge] > typical * 4
    return [name for name, flag in zip(names, odd, strict=True) if flag]


def ends_in_sums(X: Array) -> bool:
    sample = X[:, :: X.shape[1] // 16 + 1]
    total = sample[:-1].sum(axis=0, dtype=np.float64)
    return len(X) > 5 and bool(abs(sample[-1] - total).max() < 1e-4 * abs(total).max())
