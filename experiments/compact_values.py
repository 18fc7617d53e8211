"""Measurements cut down to what a figure can show, so that recorded results stay small."""

import base64
import zlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import Array


def digits(values: ArrayLike, count: int = 4) -> list[float]:
    return [float(f"{value:.{count}g}") for value in np.ravel(values)]


def outline(eigenvalues: ArrayLike) -> dict[str, Any]:
    """The non-zero eigenvalues at ranks that are evenly spaced on a log axis.

    >>> outline([4.0, 1.0, 0.0])
    {'ranks': [1, 2], 'values': [4.0, 1.0]}
    """
    values = np.asarray(eigenvalues)
    rank = max(int(np.count_nonzero(values)), 1)
    ranks = np.unique(np.geomspace(1, rank, 96).round().astype(int))
    return {"ranks": ranks.tolist(), "values": digits(values[ranks - 1])}


def pack(values: Array) -> str:
    """Bytes as compressed text."""
    return base64.b64encode(zlib.compress(values.astype(np.uint8).tobytes(), 9)).decode()


def unpack(text: str) -> Array:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), np.uint8)
