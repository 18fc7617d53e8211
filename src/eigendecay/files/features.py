"""Which columns of a table are features, and in what precision."""

import re
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np

from eigendecay.arrays import Array
from eigendecay.files.errors import some
from eigendecay.files.roles import Roles
from eigendecay.files.tables import Table, is_listed, is_numeric, is_text


def stem(name: str) -> str:
    """What ``dim_0`` and ``dim_17`` share."""
    return re.sub(r"\d+", "#", name)


def read_features(
    table: Table, roles: Roles, known: Sequence[str] | None
) -> tuple[Array, list[str]]:
    """The feature matrix, and the columns that it came from."""
    free = [name for name in table.columns if roles.is_feature(name)]
    guessed = False
    if roles.features:
        free = [name for name in table.columns if name not in (roles.label, *roles.ids)]
        names = [n for n in free if n == roles.features or fnmatchcase(n, roles.features)]
    elif known and table.named and set(known) <= set(table.columns):
        stems = set(map(stem, known))
        names = list(dict.fromkeys([*known, *(name for name in free if stem(name) in stems)]))
    elif names := [name for name in free if is_listed(table.columns[name])]:
        if len(names) > 1:
            raise ValueError(f"{some(names)} could each be the features: choose with --features")
    else:
        numbered = [name for name in free if table.named and stem(name) != name]
        stems = {key for key, count in Counter(map(stem, numbered)).items() if count > 2}
        names = [
            name
            for name in free
            if stem(name) in stems
            or is_numeric(table.columns[name])
            or not (table.named or any(table.columns[name].to_pylist()))
        ]
        guessed = True
    if not names:
        raise ValueError(f"no features were found among the columns {some(table.columns)}")
    blocks = [table.numbers(name) for name in names]
    X = (
        blocks[0]
        if len(blocks) == 1 and blocks[0].ndim == 2
        else np.vstack([b.T for b in blocks]).T
    )
    if guessed and (odd := strangers(X, names)):
        raise ValueError(
            f"column {some(odd)} looks like a label or an id, not a feature: name it with "
            "--label-column or --id-column, or name the features with --features"
        )
    if is_text(table.columns[names[0]]):
        X = narrowest(X)
    return np.ascontiguousarray(X), names


def strangers(X: Array, names: list[str]) -> list[str]:
    """Columns that are unlike the others, in their name or in holding whole numbers only."""
    numbered = np.array([stem(name) != name for name in names])
    odd = ~numbered & (numbered.mean() > 0.5)
    spread = np.ptp(X, axis=0)
    whole = np.array([(column == np.round(column)).all() for column in X.T])
    if not whole.all():
        odd |= whole & (spread > 0)
    elif names[0].isdecimal() and spread.any():  # Quantised or pixels, and no names to go by.
        typical = np.median(spread[spread > 0])
        for edge in (0, -1):
            counts_up = len(X) > 5 and (np.diff(X[:, edge]) > 0).all()
            odd[edge] |= counts_up or 0 < spread[edge] < typical / 4 or spread[edge] > typical * 4
    return [name for name, flag in zip(names, odd, strict=True) if flag]


def narrowest(X: Array) -> Array:
    """Numbers from text in the precision that they had before they were printed.

    Read as float64, the rounding errors of float16 features would pass for real directions.
    """
    sample = X[:: X.size // 5000 + 1]
    if (sample == np.round(sample, 3)).all():  # Typed or rounded: no sign of a binary format.
        return X
    for dtype in (np.float16, np.float32):
        if max(X.max(), -X.min()) <= float(np.finfo(dtype).max):
            narrow = sample.astype(dtype)
            in_full = np.allclose(narrow, sample, rtol=float(np.finfo(dtype).eps) / 16, atol=0)
            in_short = (narrow.astype(str).astype(float) == sample).all()
            if (in_full or in_short) and len(np.unique(narrow)) == len(np.unique(sample)):
                return X.astype(dtype)
    return X
