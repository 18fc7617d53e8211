"""Which columns of a table are its features."""

import re
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from eigendecay.arrays import Array, check_shape
from eigendecay.files.columns.floats import numbers
from eigendecay.files.columns.roles import Roles
from eigendecay.files.errors import some
from eigendecay.files.formats.parquet import ParquetTable
from eigendecay.files.formats.suffixes import PARQUET
from eigendecay.files.formats.tables import Table, texts
from eigendecay.files.formats.text import TextTable

DIGITS = re.compile(r"\d+")
SUMMARY = re.compile(r"(grand |sub)?totals?:?|sum|mean|average", re.IGNORECASE)


def read_table(
    path: Path, roles: Roles, known: Sequence[str] | None
) -> tuple[Array, tuple[str, ...] | None, dict[str, Array]]:
    """The features, their names if they have any, and the other columns as text."""
    table: Table = ParquetTable(path) if path.suffix.lower() in PARQUET else TextTable(path)
    named = named_features(table, roles, known)
    names = guessed_features(table, roles) if named is None else named
    if not names:
        raise ValueError(f"no features were found among the columns {some(table.kinds)}")
    check_shape("it", 0, len(names))
    cells = table.read(names)
    X = numbers(table, cells.select(names))
    listed, chosen = table.kinds[names[0]] == "list", set(names)
    others = texts(
        cells.select(
            [n for n in cells.column_names if n not in chosen and table.kinds[n] != "list"]
        )
    )
    if is_summary(X, others):
        raise ValueError(f"{table.place(len(X) - 1)} looks like a row of totals: remove it")
    if named is None and not listed and (odd := strangers(X, names)):
        raise ValueError(
            f"column {some(odd)} looks like a label or an id, not a feature: name it with "
            "--label-column or --id-column, or name the features with --features"
        )
    return X, tuple(names) if table.named and not listed else None, others


def stem(name: str) -> str:
    """What ``dim_0`` and ``dim_17`` share."""
    return DIGITS.sub("#", name)


def named_features(table: Table, roles: Roles, known: Sequence[str] | None) -> list[str] | None:
    """The columns that an option names, or that were the features of another file."""
    if pattern := roles.features:
        free = [name for name in table.kinds if name not in (roles.label, *roles.ids)]
        return [name for name in free if name == pattern or fnmatchcase(name, pattern)]
    if known and table.named and set(known) <= table.kinds.keys():
        stems = set(map(stem, known))
        more = [name for name in table.kinds if roles.is_feature(name) and stem(name) in stems]
        return list(dict.fromkeys([*known, *more]))
    return None


def guessed_features(table: Table, roles: Roles) -> list[str]:
    """The one column of lists, or else every column of numbers or of a series such as f0, f1."""
    free = {name: kind for name, kind in table.kinds.items() if roles.is_feature(name)}
    counts = Counter(stem(name) for name, kind in free.items() if kind == "number")
    series = [n for n in free if table.named and stem(n) != n and counts[stem(n)] > 1]
    lists = [name for name, kind in free.items() if kind == "list"]
    if not lists:
        included = set(series)
        return [name for name, kind in free.items() if kind == "number" or name in included]
    rivals = lists + [stem(name).replace("#", "*") for name in series[:1] if len(series) > 4]
    if len(rivals) > 1:
        raise ValueError(f"{some(rivals)} could each be the features: choose with --features")
    return lists


def strangers(X: Array, names: list[str]) -> list[str]:
    """Columns that are unlike the others, in their name or in holding whole numbers only."""
    numbered = np.array([stem(name) != name for name in names])
    odd = ~numbered & (numbered.mean() > 0.5)
    whole = (X[:64] == np.round(X[:64])).all(axis=0)
    suspects = X[:, whole]
    spread = np.zeros(len(names))
    spread[whole] = suspects.max(axis=0).astype(float) - suspects.min(axis=0)
    whole[whole] = (suspects == np.round(suspects)).all(axis=0)
    if not whole.all():
        odd |= whole & (spread > 0)
    elif names[0].isdecimal() and spread.any():  # Quantised or pixels, and no names to go by.
        typical = np.median(spread[spread > 0])
        for edge in (0, -1):
            counts_up = len(X) > 5 and (np.diff(X[:, edge]) > 0).all()
            odd[edge] |= counts_up or 0 < spread[edge] < typical / 4 or spread[edge] > typical * 4
    return [name for name, flag in zip(names, odd, strict=True) if flag]


def is_summary(X: Array, others: dict[str, Array]) -> bool:
    """Whether the last row alone is called a total or a mean, or is the sum of the others."""
    if any(SUMMARY.fullmatch(text[-1]) and text[-1] not in text[:-1] for text in others.values()):
        return len(X) > 2
    some_columns = X[:, :: X.shape[1] // 16 + 1]
    total = some_columns[:-1].sum(axis=0, dtype=np.float64)
    return len(X) > 5 and bool(abs(some_columns[-1] - total).max() < 1e-4 * abs(total).max())
