"""Images that come as files: loose in a folder, or in one subfolder a class."""

import os
from pathlib import Path

import numpy as np

from eigendecay.experiments.data.images import Images

SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".webp", ".avif", ".bmp", ".gif"),
    *(".tif", ".tiff", ".ppm", ".pgm"),
    # Listed so that they are named as unreadable where Pillow lacks a plugin, and never left out.
    *(".heic", ".heif"),
)
_TEST_FOLDERS = ("test", "val", "valid", "validation")


def _visible(name: str) -> bool:
    return not name.startswith(".") and name != "__MACOSX"


def _raise(error: OSError) -> None:
    raise error


def image_names(folder: Path) -> list[str]:
    """The sorted relative names of all image files under ``folder``, without hidden ones."""
    names: list[str] = []
    for parent, folders, files in os.walk(folder, onerror=_raise, followlinks=True):
        folders[:] = filter(_visible, folders)
        prefix = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        names += [prefix + f for f in files if _visible(f) and f.lower().endswith(SUFFIXES)]
    if not names:
        raise ValueError(f"{folder} holds no images (such as .jpg or .png files)")
    return sorted(names)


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


def _subfolders(folder: Path) -> set[str]:
    return {path.name for path in folder.iterdir() if path.is_dir() and _visible(path.name)}


def _has_splits(folder: Path) -> bool:
    """Whether ``train`` is a split. Beside ``bus`` and ``car``, and flat, it is a class."""
    subfolders = _subfolders(folder)
    return "train" in subfolders and (
        subfolders <= {"train", "unlabeled"}
        or not subfolders.isdisjoint(_TEST_FOLDERS)
        or bool(_subfolders(folder / "train"))
    )


def read_folder(folder: Path, split: str) -> Images | None:
    """The subfolder ``split``. If the folder has no splits, all of it is for training."""
    if not _has_splits(folder):
        return from_folder(folder) if split == "train" else None
    for name in _TEST_FOLDERS if split == "test" else (split,):
        if (folder / name).is_dir():
            return from_folder(folder / name)
    return None
