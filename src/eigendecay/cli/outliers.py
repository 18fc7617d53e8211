"""The estimators' outliers, named as the user's files name them."""

import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import numpy as np

from eigendecay.arrays import Array
from eigendecay.estimators.spectrum.outliers import OutlierWarning, describe
from eigendecay.files.embeddings import Embeddings


@contextmanager
def naming_outliers(
    data: Embeddings, as_X: Array, as_unlabeled: Array, pool: Path | None = None
) -> Iterator[None]:
    """Give one warning for each file, in place of the block's ``OutlierWarning``.

    The masks say which rows of ``data`` were passed as ``X`` and as ``X_unlabeled``. Any further
    unlabelled rows came from ``pool``.
    """
    found = {"X": np.arange(0), "X_unlabeled": np.arange(0)}
    with warnings.catch_warnings():
        show = warnings.showwarning

        def collect(message: Warning | str, *rest: object, **named: object) -> None:
            if isinstance(message, OutlierWarning):
                found[message.name] = message.rows
            else:
                show(message, *rest, **named)  # type: ignore[arg-type]

        warnings.showwarning = collect
        warnings.simplefilter("always", OutlierWarning)
        yield
    X, unlabelled = np.flatnonzero(as_X), np.flatnonzero(as_unlabeled)
    own, further = np.split(
        found["X_unlabeled"], np.searchsorted(found["X_unlabeled"], [len(unlabelled)])
    )
    if len(rows := np.union1d(X[found["X"]], unlabelled[own])):
        name, ids = next(iter(data.ids.items()), ("", None))
        named = (rows, "counted from 0") if ids is None else (ids[rows], f"by column {name!r}")
        warnings.warn(describe(data.path, *named), stacklevel=1)
    if len(further):
        warnings.warn(describe(pool, further - len(unlabelled), "counted from 0"), stacklevel=1)


def naming_pool_outliers(data: Embeddings, pool: Path | None) -> AbstractContextManager[None]:
    """For a job on the labelled rows of ``data``, with the pool that ``read_pool`` gives."""
    return naming_outliers(data, data.labelled, np.full(len(data.X), not data.labelled.all()), pool)
