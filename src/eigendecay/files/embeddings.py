"""Reading a file of embeddings, with its labels and ids."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from eigendecay.arrays import Array, check_finite, matrix
from eigendecay.files.errors import naming, some
from eigendecay.files.join import match_labels
from eigendecay.files.labels import as_classes, as_text
from eigendecay.files.roles import PARQUET, Roles
from eigendecay.files.sheets import read_sheet
from eigendecay.files.tensors import READERS, features_key

TABLES = (".csv", ".tsv", ".txt", *PARQUET)


@dataclass(frozen=True)
class Embeddings:
    """The content of a user's file.

    ``X`` is (rows, features) and finite, in its stored precision. ``y`` is None or has an integer
    or a string for every row, which means nothing where ``labelled`` is false. ``ids`` maps each
    other column's name to its text. ``columns`` names the features, if the file did.
    """

    path: Path
    X: Array
    y: Array | None
    labelled: Array
    ids: dict[str, Array]
    columns: tuple[str, ...] | None

    def __str__(self) -> str:
        text = f"{self.path}: {len(self.X):,} rows of {self.X.shape[1]:,} features"
        if self.columns:
            text += f" ({self.columns[0]!r} to {self.columns[-1]!r})"
        text += f", {np.count_nonzero(self.labelled):,} labelled"
        return text + (f"; ids {some(self.ids)}" if self.ids else "")

    def labelled_rows(self) -> tuple[Array, Array]:
        """The rows that have a label, and their labels. There must be some."""
        if self.y is None or not self.labelled.any():
            others = f" (it has {some(self.ids)})" if self.ids else ""
            raise ValueError(
                f"{self.path}: no row has a label: use --labels FILE or --label-column{others}"
            )
        if self.labelled.all():
            return self.X, self.y
        return self.X[self.labelled], self.y[self.labelled]

    def aligned(self, width: int, columns: Sequence[str] | None, other: str) -> "Embeddings":
        """These rows with the features in the order of ``other``, which has them as given."""
        with naming(self.path):
            if self.X.shape[1] != width:
                raise ValueError(f"has {self.X.shape[1]} features, but {other} has {width}")
            if columns is None or self.columns is None:
                if not counts_up(names := columns or self.columns or ()):
                    raise ValueError(
                        f"its features cannot be matched to those of {other}: only one of them "
                        f"names its columns, and these are out of order ({some(names)})"
                    )
                return self
            if tuple(columns) == self.columns:
                return self
            place = {name: i for i, name in enumerate(self.columns)}
            if missing := [name for name in columns if name not in place]:
                raise ValueError(f"lacks the feature columns {some(missing)}, which {other} has")
        return replace(self, X=self.X[:, [place[n] for n in columns]], columns=tuple(columns))


def counts_up(names: Sequence[str]) -> bool:
    """False if columns such as f0, f1, f2 are not in the order of their numbers."""
    if len({re.sub(r"\d+", "", name) for name in names}) > 1:
        return True
    numbers = [list(map(int, re.findall(r"\d+", name))) for name in names]
    return numbers == sorted(numbers)


def read_embeddings(
    path: str | Path,
    labels: str | Path | None = None,
    label_column: str | None = None,
    id_columns: Sequence[str] | None = None,
    features: str | None = None,
    *,
    known_columns: Sequence[str] | None = None,
) -> Embeddings:
    """Read .npy (memory-mapped), .npz, .safetensors, .pt, Parquet, CSV or TSV.

    ``labels`` is a second file, which replaces any labels in the first. ``label_column`` and
    ``id_columns`` name columns or arrays whose role is not plain from their name. ``features``
    names an array or a column of lists, or is a pattern of columns such as ``"dim_*"``.
    ``known_columns`` are the ``columns`` of a file read before, and so known to be features.
    Whatever is damaged or ambiguous raises a ValueError that names the file and the place.
    """
    path = Path(path)
    roles = Roles(label_column, tuple(id_columns or ()), features)
    with naming(path):
        X, columns, ids = read_parts(path, roles, known_columns)
        if labels is None:
            if missing := {label_column, *roles.ids} - {None, *ids}:
                raise ValueError(
                    f"has no column {some(missing)}; it has {some(ids) or 'no others'}"
                )
            name = roles.label_among(ids)
            classes = None if name is None else as_classes(ids.pop(name))
    if labels is not None:
        with naming(Path(labels)):
            check_file(Path(labels))
            ids = {name: text for name, text in ids.items() if not roles.is_label(name)}
            sheet = read_sheet(Path(labels), roles, ids, len(X))
            classes = as_classes(match_labels(sheet, ids, len(X), roles))
    y, labelled = classes or (None, np.zeros(len(X), bool))
    if {"ids", "copy"} <= ids.keys():
        # Further views from `embed --copies`: with labels, they would vouch for each other.
        labelled[1:] &= ids["ids"][1:] != ids["ids"][:-1]
    return Embeddings(path, X, y, labelled, ids, columns)


def read_pool(
    data: Embeddings,
    path: Path | None,
    label_column: str | None = None,
    features: str | None = None,
) -> Array | None:
    """The pool for a classifier of ``data``'s labelled rows, or None if there are no others.

    It is every row of ``data`` if any is unlabelled, and every row of the file at ``path``, whose
    labels are ignored. The rows are copied only to join the two.
    """
    own = None if data.labelled.all() else data.X
    if path is None:
        return own
    roles = Roles(label_column, tuple(data.ids), features)
    with naming(path):
        X, columns, ids = read_parts(path, roles, data.columns)
    more = Embeddings(path, X, None, np.zeros(len(X), bool), ids, columns)
    X = more.aligned(data.X.shape[1], data.columns, str(data.path)).X
    return X if own is None else np.concatenate([own, X])


def check_file(path: Path) -> None:
    if not path.is_file():
        raise ValueError("is not a file" if path.exists() else "no such file")
    if path.suffix.lower() not in (*READERS, *TABLES):
        raise ValueError(f"cannot be read: save it as one of {', '.join((*READERS, *TABLES))}")
    if not path.stat().st_size:
        raise ValueError("is empty")


def read_parts(
    path: Path, roles: Roles, known: Sequence[str] | None
) -> tuple[Array, tuple[str, ...] | None, dict[str, Array]]:
    """The features, their names, and the other columns as text."""
    check_file(path)
    if path.suffix.lower() in TABLES:
        from eigendecay.files.features import read_features
        from eigendecay.files.tables import read_table

        table = read_table(path)
        X, names = read_features(table, roles, known)
        columns = tuple(names) if table.named and len(names) == X.shape[1] else None
        return matrix("it", X), columns, table.other_columns(names)

    arrays = READERS[path.suffix.lower()](path)
    key = features_key(arrays, roles)
    X = matrix(key, arrays.pop(key))
    check_finite(key, X)
    others = {}
    for name, array in arrays.items():
        if array.shape[:1] == X.shape[:1] and (array.ndim == 1 or roles.is_label(name)):
            others[name] = as_text(name, array)
        elif roles.is_label(name) or name in ("ids", *roles.ids):
            raise ValueError(f"{name!r} has shape {array.shape}, but {key!r} has {len(X)} rows")
    return X, None, others
