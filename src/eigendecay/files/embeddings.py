"""Reading a file of embeddings, with its labels and ids."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from eigendecay.arrays import Array, check_held, check_shape
from eigendecay.files.columns.from_arrays import read_arrays
from eigendecay.files.columns.roles import Roles, natural, stem
from eigendecay.files.encoder_record import Record, mismatch, read_record
from eigendecay.files.errors import TOO_LARGE, naming, some
from eigendecay.files.formats.suffixes import ARRAYS, suffix_of
from eigendecay.files.labels.values import Columns, as_classes, as_text
from eigendecay.files.shards import shards_of, stacked, without_companions


@dataclass(frozen=True)
class Embeddings:
    """The content of a user's file.

    ``X`` is (rows, features) and finite, in its stored precision. ``y`` is None or has an integer
    or a string for every row, which means nothing where ``labelled`` is false. ``ids`` maps each
    other column's name to its text. ``columns`` names the features, if the file did.
    ``label_source`` says how the labels were matched, and which values were read as no label.
    ``encoder`` is the record of the encoder and preprocessing, if ``embed`` wrote the file.
    """

    path: Path
    X: Array
    y: Array | None
    labelled: Array
    ids: Columns
    columns: tuple[str, ...] | None
    label_source: str = ""
    encoder: Record | None = None

    def __str__(self) -> str:
        text = f"{self.path}: {len(self.X):,} rows of {self.X.shape[1]:,} features"
        if self.columns:
            text += f" ({self.columns[0]!r} to {self.columns[-1]!r})"
        text += f", {np.count_nonzero(self.labelled):,} labelled"
        text += f"; ids {some(self.ids)}" if self.ids else ""
        return f"{text}. {self.label_source}" if self.label_source else text

    @property
    def first_views(self) -> Array:
        """True for each row but the further views of an image that ``embed --copies`` adds."""
        if not {"ids", "copy"} <= self.ids.keys():
            return np.ones(len(self.X), bool)
        return np.append(True, self.ids["ids"][1:] != self.ids["ids"][:-1])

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

    def aligned(
        self, width: int, columns: Sequence[str] | None, other: str, encoder: Record | None = None
    ) -> "Embeddings":
        """These rows with the features in the order of ``other``, which has them as given."""
        with naming(self.path):
            if made_by := mismatch(self.encoder, encoder):
                raise ValueError(f"was made by {made_by[0]}, but {other} used {made_by[1]}")
            if self.X.shape[1] != width:
                raise ValueError(f"has {self.X.shape[1]} features, but {other} has {width}")
            if columns is None or self.columns is None:
                names = list(columns or self.columns or ())
                if len(set(map(stem, names))) == 1 and names != sorted(names, key=natural):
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


def read_embeddings(
    path: str | Path,
    labels: str | Path | None = None,
    label_column: str | None = None,
    id_columns: Sequence[str] | None = None,
    features: str | None = None,
    *,
    match: str | None = None,
    missing_label: object = None,
) -> Embeddings:
    """Read .npy (memory-mapped), .npz, .safetensors, .pt, a table, or a folder of such shards.

    ``label_column`` and ``id_columns`` name columns or arrays whose role is not plain from their
    name. ``features`` names an array or a column of lists, or is a pattern such as ``"dim_*"``.

    ``labels`` is a second file, which replaces any labels in the first. It is matched on its column
    of the embeddings' ids, or by row order if it names no rows. ``match`` overrides that, with a
    column's name or ``"order"``. ``missing_label`` is the value, or the list of values, that marks
    unlabelled rows in place of the usual ``N/A`` and the like. ``""`` says that only blanks do.

    Whatever is damaged or ambiguous raises a ValueError that names the file and the place.
    """
    if match is not None and not labels:
        raise ValueError("--match says how to match a second file: give it with --labels")
    roles = Roles(label_column, tuple(id_columns or ()), features)
    source = Path(labels or path)
    data, own = _read(Path(path), roles, None, source)
    if labels:
        from eigendecay.files.labels.join import match_labels
        from eigendecay.files.labels.label_files import read_labels

        sheet = read_labels(source, roles, data.ids, len(data.X))
    with naming(source):
        if labels:
            text, how = match_labels(sheet, data.ids, len(data.X), roles, match)
        else:
            roles.check_present([*data.ids, *own])
            if (name := roles.label_among(own)) is None:
                return data
            text, how = as_text(name, own[name]), f"column {name!r}"
        y, labelled = as_classes(text, missing_label, as_written=label_column is not None)
    markers = Counter(filter(None, text[~labelled]))
    how += "".join(f"; {value!r} ({n:,} rows) means no label" for value, n in markers.items())
    labelled &= data.first_views  # With labels, views would vouch for each other.
    return replace(data, y=y, labelled=labelled, label_source=f"Labels are from {how}.")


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
    X = more.aligned(data.X.shape[1], data.columns, str(data.path), data.encoder).X
    if own is None:
        return X
    hint = ": keep every unlabelled row in one of them"
    check_held(f"{path}, joined to {data.path},", len(own) + len(X), X.shape[1], hint=hint)
    return np.concatenate([own, X])


def _read(
    path: Path, roles: Roles, known: Sequence[str] | None, labels: Path | None = None
) -> tuple[Embeddings, Columns]:
    """The rows without labels, and the columns that could be their labels."""
    first, *rest = without_companions(shards_of(path, labels))
    data = _read_file(first, roles, known)
    if rest:
        shards, rows, width = [data], *data.X.shape
        for file in rest:
            shard = _read_file(file, roles, data.columns)
            if shard.encoder and not data.encoder:
                first, data = file, replace(data, encoder=shard.encoder)
            shard = shard.aligned(width, data.columns, str(first), data.encoder)
            check_held(str(path), rows := rows + len(shard.X), width, hint=TOO_LARGE)
            shards.append(replace(shard, X=np.array(shard.X)))  # A memory map keeps its file open.
        X = np.concatenate([shard.X for shard in shards])
        ids = stacked([shard.ids for shard in shards], [len(shard.X) for shard in shards])
        data = replace(data, path=path, X=X, labelled=np.zeros(rows, bool), ids=ids)
    names = [roles.label] if roles.label in data.ids else list(filter(roles.is_label, data.ids))
    return data, {name: data.ids.pop(name) for name in names}


def _read_file(path: Path, roles: Roles, known: Sequence[str] | None) -> Embeddings:
    """The labels are still among the ids."""
    with naming(path):
        if suffix_of(path) in ARRAYS:
            (X, others), columns = read_arrays(path, roles), None
        else:
            from eigendecay.files.columns.from_table import read_table

            X, columns, others = read_table(path, roles, known)
        check_shape("it", *X.shape)
        encoder = read_record(path)
    return Embeddings(path, X, None, np.zeros(len(X), bool), others, columns, encoder=encoder)
