"""Images that come as files: loose in a folder, or in one subfolder per class."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from eigendecay.experiments.data.decoding import WhiteLevel
from eigendecay.experiments.data.image_files import image_names
from eigendecay.experiments.data.images import Images
from eigendecay.experiments.data.split_names import find_split, split_folders
from eigendecay.files.errors import some


def from_folder(folder: Path) -> Images:
    """Every image under ``folder``. Its label is the name of the subfolder that it is in."""
    names = image_names(folder)
    loose = [name for name in names if "/" not in name]
    if loose and len(loose) < len(names):
        raise ValueError(
            f"{folder} has images both in class subfolders and outside them, such as {loose[0]}:"
            " move those into their class's subfolder, or into one called unlabeled"
        )
    labels = None if loose else np.array([name.partition("/")[0] for name in names])
    return Images(np.array(names), labels, folder)


def read_folder(folder: Path, split: str) -> Images | None:
    """The subfolder for ``split``. If the folder has no splits, all of it is for training."""
    if not (splits := split_folders(folder)):
        return from_folder(folder) if split == "train" else None
    if (name := find_split(folder, splits, split)) is None:
        if split == "train":
            raise ValueError(f"{folder} has no split 'train', only {some(splits)}")
        return None
    if splits[name] == "unlabeled":
        images = Images(np.array(image_names(folder / name)), None, folder / name)
    else:
        images = from_folder(folder / name)
    return replace(images, white=WhiteLevel(folder))
