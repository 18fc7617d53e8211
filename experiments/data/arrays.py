"""Images that come as arrays: in memory or in an ``.npz``."""

import zipfile
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from eigendecay.arrays import Array
from eigendecay.experiments.data.decoding import on_white
from eigendecay.experiments.data.images import Images


def from_arrays(X: ArrayLike, y: ArrayLike | None = None) -> Images:
    """Images (n, height, width[, channels]) as bytes or as floats in [0, 1], and perhaps labels.

    Channels may also come first, where the shape leaves no doubt. An image without a label has
    None, NaN or a marker such as ``"unlabeled"`` in ``y``.
    """
    pixels = np.asarray(X)
    shape = pixels.shape
    if pixels.ndim == 3:
        pixels = pixels[..., None]
    if pixels.ndim == 4 and pixels.shape[3] > 4 and pixels.shape[1] in (1, 3, 4):
        pixels = np.moveaxis(pixels, 1, 3)
    if pixels.ndim != 4 or pixels.shape[3] not in (1, 3, 4) or 0 in shape:
        raise ValueError(f"images must have shape (n, height, width, 1, 3 or 4), got {shape}")
    pixels = _as_bytes(pixels)
    if pixels.shape[3] == 4:
        pixels = np.stack([np.asarray(on_white(Image.fromarray(image))) for image in pixels])
    return Images(np.ascontiguousarray(pixels), None if y is None else _labels(y, len(pixels)))


def _as_bytes(pixels: Array) -> Array:
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.dtype.kind not in "biuf":
        raise ValueError(f"images must hold numbers, got {pixels.dtype}")
    low, high = float(pixels.min()), float(pixels.max())
    if pixels.dtype.kind in "bf" and low >= 0 and high <= 1:
        return np.rint(pixels * np.float32(255)).astype(np.uint8)
    if low >= 0 and high <= 255 and (pixels == np.rint(pixels)).all():
        return pixels.astype(np.uint8)
    raise ValueError(
        "images must hold whole numbers from 0 to 255 or floats from 0 to 1, not normalised"
        f" values: these run from {low:g} to {high:g}"
    )


def _labels(y: ArrayLike, count: int) -> Array:
    labels = np.asarray(y)
    if labels.shape not in ((count,), (count, 1)):
        raise ValueError(f"{count} images need {count} labels, got shape {labels.shape}")
    labels = labels.reshape(count)
    if labels.dtype == object:
        labels = np.array(["" if label is None else label for label in labels], object)
    return labels.astype(str) if labels.dtype.kind in "OS" else labels


def read_npz(path: Path, split: str) -> Images | None:
    """``X_SPLIT`` and ``y_SPLIT``, in upper or lower case. A plain ``X`` is for training."""
    if not zipfile.is_zipfile(path):
        raise ValueError(f"{path} is neither a folder nor a whole .npz file")
    try:
        with np.load(path, allow_pickle=False) as file:
            keys = {key.lower(): key for key in file.files}
            suffix = "" if split == "train" and "x_train" not in keys else f"_{split}"
            if f"x{suffix}" not in keys:
                if split == "train":
                    raise ValueError(f"it has neither X_train nor X, only {', '.join(file.files)}")
                return None
            labels = file[keys[f"y{suffix}"]] if f"y{suffix}" in keys else None
            return from_arrays(file[keys[f"x{suffix}"]], labels)
    except (ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"cannot read images from {path}: {error}") from error
