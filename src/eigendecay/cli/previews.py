"""The images or texts that rows of embeddings were made from, for a person to look at."""

import os
import warnings
from pathlib import Path

import numpy as np

from eigendecay.arrays import Array, IntArray
from eigendecay.experiments.data.decoding import WhiteLevel, open_picture
from eigendecay.experiments.data.image_files import SUFFIXES
from eigendecay.files.embeddings import Embeddings
from eigendecay.files.errors import some
from eigendecay.files.labels.ids import is_serial
from eigendecay.files.texts import read_texts

THUMBNAIL = 192


def texts_of(data: Embeddings, table: Path, column: str | None) -> Array:
    """Each row's text in the ``table``: by id if both have ids, and otherwise by order."""
    usual = (data.encoder or {}).get("column")
    with warnings.catch_warnings(action="ignore"):  # `embed` has already given them.
        found = read_texts(table, text_column=column, usual=usual, with_labels=False)
    if "ids" in data.ids:
        by_id = dict(zip(found.ids["ids"], found.texts, strict=True))
        if not (unknown := [name for name in data.ids["ids"] if name not in by_id]):
            return np.array([by_id[name] for name in data.ids["ids"]], object)
        if not is_serial(found.ids["ids"]):
            raise ValueError(f"{table} lacks the ids {some(unknown, 3)}, which {data.path} has")
    if len(found.texts) != len(data.X):
        raise ValueError(
            f"{table} has {len(found.texts):,} texts, but {data.path} has {len(data.X):,} rows"
        )
    return found.texts


def find_images(data: Embeddings, rows: IntArray, given: Path | None) -> tuple[Path, Array] | None:
    """The folder in which the ids of ``rows`` name images, and those names.

    It is the ``given`` folder or that of the embeddings, or else the only such folder up to two
    levels below. Pictures from the wrong one would earn wrong labels, so it never guesses.
    """
    columns = (cells[rows] for cells in data.ids.values())
    names = next((c for c in columns if any(name.lower().endswith(SUFFIXES) for name in c)), None)
    if names is None:
        if given:
            raise ValueError(f"--images needs ids that name image files, and {data.path} has none")
        return None

    def holds(folder: Path) -> bool:
        return 2 * sum(map(os.path.isfile, (folder / name for name in names[:9]))) > len(names[:9])

    top = given or data.path.parent
    below = (path for pattern in ("*/", "*/*/") for path in sorted(top.glob(pattern)))
    found = [top] if holds(top) else list({f.resolve(): f for f in below if holds(f)}.values())
    if len(found) == 1:
        return found[0], names
    where = f"are in each of {some(list(map(str, found)), 3)}" if found else f"are not under {top}"
    problem = f"images such as {names[0]!r} {where}: give their folder with --images"
    if given:
        raise ValueError(problem)
    warnings.warn(f"no contact sheet, since {problem}", stacklevel=1)
    return None


def thumbnails(folder: Path, names: Array) -> list[Array | None]:
    """Small RGB pictures, with None and a warning for any that cannot be read."""
    white, pictures = WhiteLevel(folder), list[Array | None]()
    for name in names:
        try:
            picture = open_picture(folder / name, THUMBNAIL, white)
        except ValueError as error:
            warnings.warn(str(error), stacklevel=1)
            pictures.append(None)
        else:
            picture.thumbnail((THUMBNAIL, THUMBNAIL))
            pictures.append(np.asarray(picture))
    return pictures
