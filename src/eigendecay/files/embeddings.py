"""Reading a file of embeddings, with its labels and ids."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from eigendecay.arrays import Array, check_finite, check_held, feature_matrix
from eigendecay.files.columns.roles import Roles
from eigendecay.files.errors import naming, some
from eigendecay.files.formats.arrays import READERS, features_key, outline_npz
from eigendecay.files.formats.suffixes import PARQUET, TEXT, WORKBOOKS
from eigendecay.files.labels.join import Columns, match_labels
from eigendecay.files.labels.label_files import read_sheet
from eigendecay.files.labels.values import as_classes, as_text

SUFFIXES = (*READERS, *PARQUET, *TEXT, *WORKBOOKS)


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
    ids: Columns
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
        check_held(f"{self.path}: the labelled part", self.labelled.sum(), self.X.shape[1])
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
) -> Embeddings:
    """Read .npy (memory-mapped), .npz, .safetensors, .pt, Parquet, CSV, TSV or a workbook.

    ``labels`` is a second file, which replaces any labels in the first. ``label_column`` and
    ``id_columns`` name columns or arrays whose role is not plain from their name. ``features``
    names an array or a column of lists, or is a pattern of columns such as ``"dim_*"``.
    Whatever is damaged or ambiguous raises a ValueError that names the file and the place.
    """
    roles = Roles(label_column, tuple(id_columns or ()), features)
    data, own = _read(Path(path), roles, None)
    source = Path(labels or path)
    with naming(source):
        if labels:
            _check_file(source)
            sheet = read_sheet(source, roles, data.ids, len(data.X))
            text = match_labels(sheet, data.ids, len(data.X), roles)
        else:
            roles.check_present([*data.ids, *own])
            if (name := roles.label_among(own)) is None:
                return data
            text = as_text(name, own[name])
        y, labelled = as_classes(text, source.suffix.lower() in TEXT)
    if {"ids", "copy"} <= data.ids.keys():
        # Further views from `embed --copies`: with labels, they would vouch for each other.
        labelled[1:] &= data.ids["ids"][1:] != data.ids["ids"][:-1]
    return replace(data, y=y, labelled=labelled)


def read_unlabelled(
    path: str | Path,
    label_column: str | None = None,
    id_columns: Sequence[str] | None = None,
    features: str | None = None,
    known_columns: Sequence[str] | None = None,
) -> Embeddings:
    """As ``read_embeddings``, for a job that needs no labels: any are left out, unchecked.

    ``known_columns`` are the ``columns`` of a file read before, and so known to be features.
    """
    roles = Roles(label_column, tuple(id_columns or ()), features)
    data, own = _read(Path(path), roles, known_columns)
    with naming(data.path):
        roles.check_present([*data.ids, *own])
    return data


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
    more, _ = _read(path, Roles(label_column, tuple(data.ids), features), data.columns)
    X = more.aligned(data.X.shape[1], data.columns, str(data.path)).X
    if own is None:
        return X
    hint = ": keep every unlabelled row in one of them"
    check_held(f"{path}, joined to {data.path},", len(own) + len(X), X.shape[1], hint=hint)
    return np.concatenate([own, X])


def _check_file(path: Path) -> None:
    if path.is_dir():
        raise ValueError("is a folder: `eigendecay embed` turns images into a file of features")
    if not path.is_file():
        raise ValueError("is not a regular file" if path.exists() else "no such file")
    if path.suffix.lower() not in SUFFIXES:
        raise ValueError(f"cannot be read: save it as one of {', '.join(SUFFIXES)}")
    if not path.stat().st_size:
        raise ValueError("is empty")


def _read(path: Path, roles: Roles, known: Sequence[str] | None) -> tuple[Embeddings, Columns]:
    """The file without labels, and the columns that could be its labels."""
    with naming(path):
        _check_file(path)
        if path.suffix.lower() in READERS:
            columns, (X, others) = None, _read_arrays(path, roles)
        else:
            from eigendecay.files.columns.features import read_table

            X, columns, others = read_table(path, roles, known)
    names = [roles.label] if roles.label in others else list(filter(roles.is_label, others))
    own = {name: others.pop(name) for name in names}
    return Embeddings(path, X, None, np.zeros(len(X), bool), others, columns), own


def _read_arrays(path: Path, roles: Roles) -> tuple[Array, Columns]:
    def take_features(arrays: Columns) -> tuple[str, Array]:
        key = features_key(arrays, roles)
        return key, feature_matrix(key, arrays.pop(key))

    if path.suffix.lower() == ".npz":  # The others are mapped, so their shapes come for free.
        take_features(outline_npz(path))
    key, X = take_features(arrays := READERS[path.suffix.lower()](path))
    check_finite(key, X)
    others = {}
    for name, array in arrays.items():
        if array.shape[:1] != X.shape[:1]:
            if roles.is_label(name) or name in ("ids", *roles.ids):
                raise ValueError(f"{name!r} has shape {array.shape}, but {key!r} has {len(X)} rows")
        elif name == roles.label or (roles.is_label(name) and roles.label not in arrays):
            others[name] = array
        elif array.size == len(X) or name in ("ids", *roles.ids):
            others[name] = as_text(name, array)
    return X, others
