"""The model file: a NumPy ``.npz`` of plain arrays and a JSON header. Nothing is pickled."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from eigendecay.arrays import Array
from eigendecay.files.atomic import atomic
from eigendecay.files.errors import naming, parsing
from eigendecay.files.formats.arrays import read_npz

FORMAT = "eigendecay-classifier"
VERSION = 1
KIND = "an eigendecay model"


def write(path: Path, header: dict[str, Any], arrays: dict[str, Any]) -> None:
    text = json.dumps({"format": FORMAT, "version": VERSION, **header}, default=np.generic.item)
    with atomic(path) as scratch, scratch.open("wb") as file:
        np.savez(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)


@contextmanager
def reading(path: Path) -> Iterator[tuple[dict[str, Any], dict[str, Array]]]:
    """Yield the header and the arrays. Whatever fails in the block is reported as damage."""
    path.stat()  # A missing file is not a damaged one.
    with naming(path):
        arrays = read_npz(path)
        with parsing(KIND):
            header = json.loads(arrays["header"].tobytes())
            if header["format"] != FORMAT:
                raise ValueError(f"its format is {header['format']!r}")
            newer = header["version"] > VERSION
        if newer:
            raise ValueError(
                f"its format is version {header['version']}, and this release reads up to "
                f"{VERSION}: upgrade eigendecay"
            )
        with parsing(KIND):
            yield header, arrays


def checked(arrays: dict[str, Array], name: str, *shape: int) -> Array:
    """The named array, once it is known to have this shape and to be finite."""
    if arrays[name].shape != shape or not np.isfinite(arrays[name]).all():
        raise ValueError(f"{name} is not a finite array of shape {shape}")
    return arrays[name]
