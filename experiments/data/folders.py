"""Images that come as files: loose in a folder, or in one subfolder a class."""

import os
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from eigendecay.experiments.data.images import Images
from eigendecay.files.errors import some

SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".webp", ".avif", ".bmp", ".gif"),
    *(".tif", ".tiff", ".ppm", ".pgm", ".jp2", ".tga"),
    # Listed so that they are named as unreadable where Pillow lacks a plugin, and never left out.
    *(".heic", ".heif"),
)
_NOT_IMAGES = (".csv", ".tsv", ".txt", ".md", ".json", ".xml", ".xlsx", ".db", ".ini")
_TEST_FOLDERS = ("test", "val", "valid", "validation")


def _visible(name: str) -> bool:
    return not name.startswith(".") and name != "__MACOSX"


def _raise(error: OSError) -> None:
    raise error


def _is_image(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def _files(folder: Path) -> Iterator[str]:
    """The relative names of all files under ``folder``, without hidden ones."""
    for parent, folders, files in os.walk(folder, onerror=_raise, followlinks=True):
        folders[:] = filter(_visible, folders)
        prefix = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        yield from (prefix + name for name in files if _visible(name))


def image_names(folder: Path) -> list[str]:
    """The sorted relative names of the images under ``folder``. A warning names other files."""
    files = sorted(_files(folder))
    if not (names := list(filter(_is_image, files))):
        raise ValueError(f"{folder} holds no images (such as .jpg or .png files)")
    if others := [name for name in files if not name.lower().endswith(SUFFIXES + _NOT_IMAGES)]:
        warnings.warn(f"{folder}: left out {some(others, 3)}: no image suffix", stacklevel=2)
    return names


def from_folder(folder: Path) -> Images:
    """Every image under ``folder``. Its label is the name of the subfolder that it is in."""
    names = image_names(folder)
    loose = [name for name in names if "/" not in name]
    if loose and len(loose) < len(names):
        raise ValueError(
            f"{folder} has images both in class subfolders and outside them, such as {loose[0]}:"
            " move those into a subfolder"
        )
    labels = None if loose else np.array([name.partition("/")[0] for name in names])
    return Images(np.array(names), labels, folder)


def subfolders(folder: Path) -> set[str]:
    """Those that hold images."""
    found = (path for path in folder.iterdir() if path.is_dir() and _visible(path.name))
    return {path.name for path in found if any(map(_is_image, _files(path)))}


def _has_splits(folder: Path) -> bool:
    """Whether ``train`` is a split. Beside ``bus`` and ``car``, and flat, it is a class."""
    inside = subfolders(folder)
    if "train" not in inside:
        return False
    others = inside - {"train", "unlabeled", *_TEST_FOLDERS}
    if others and (inside & set(_TEST_FOLDERS) or subfolders(folder / "train")):
        raise ValueError(
            f"{folder} has 'train' beside {some(sorted(others))}: if it is a split, pass "
            f"{folder / 'train'}; if it is a class, rename it"
        )
    return not others


def read_folder(folder: Path, split: str) -> Images | None:
    """The subfolder ``split``. If the folder has no splits, all of it is for training."""
    if not _has_splits(folder):
        return from_folder(folder) if split == "train" else None
    for name in _TEST_FOLDERS if split == "test" else (split,):
        if (folder / name).is_dir():
            return from_folder(folder / name)
    return None
