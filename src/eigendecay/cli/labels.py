"""The labelled rows that a command learns from."""

from pathlib import Path

from eigendecay.arrays import Array
from eigendecay.files.embeddings import Embeddings


def training_rows(data: Embeddings, sheet: Path | None) -> tuple[Array, Array]:
    """The labelled rows and their labels, which must have two classes or more."""
    if sheet and not data.labelled.any():
        raise ValueError(f"{sheet}: no row has a label: fill some in, and save the file")
    X, y = data.labelled_rows()
    if (y == y[0]).all():
        raise ValueError(
            f"{sheet or data.path}: every label is {str(y[0])!r}, but at least two classes are "
            "needed: `suggest` chooses more rows to label"
        )
    return X, y
