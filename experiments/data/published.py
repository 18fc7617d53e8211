"""Published image sets by name. Each reader takes the data folder and a split."""

import hashlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from eigendecay.experiments.data.arrays import from_arrays
from eigendecay.experiments.data.folders import from_folder
from eigendecay.experiments.data.gratings import gratings
from eigendecay.experiments.data.image_files import subfolders
from eigendecay.experiments.data.images import Images
from eigendecay.experiments.runtime.downloads import fetch

_SUBSETS_URL = "https://raw.githubusercontent.com/google-research/simclr/master/imagenet_subsets"
SUBSET_SHA256 = {
    "1percent": "71e82a48ba78252683ae334c4d019ebd5c6e855b9599c1389fbe83eb9549cf17",
    "10percent": "6d09de11e7bdaf5b1f3b1f249b6183695f97310cdd20f0c03e7235b6b9392091",
}


@dataclass(frozen=True)
class Published:
    read: Callable[[Path, str], Images]
    splits: tuple[str, ...] = ("train", "test")


@contextmanager
def _torchvision(what: str, where: Path) -> Iterator[Any]:
    """``torchvision.datasets``, with its failures turned into advice."""
    from torchvision import datasets

    try:
        with redirect_stdout(sys.stderr):
            yield datasets
    except (RuntimeError, OSError, EOFError) as error:
        reason = " ".join(str(error).split())
        raise OSError(f"could not get the images: put {what} in {where} ({reason})") from error


def _cifar(name: str, archive: str, root: Path, split: str) -> Images:
    with _torchvision(archive, root) as datasets:
        found = getattr(datasets, name)(root, train=split == "train", download=True)
    return from_arrays(found.data, found.targets)


def _mnist(name: str, root: Path, split: str) -> Images:
    with _torchvision("the four unpacked *-ubyte files", root / name / "raw") as datasets:
        found = getattr(datasets, name)(root, train=split == "train", download=True)
    return from_arrays(found.data.numpy(), found.targets.numpy())


def _stl10(root: Path, split: str) -> Images:
    with _torchvision("stl10_binary.tar.gz", root) as datasets:
        found = datasets.STL10(root, split=split, download=True)
    return from_arrays(found.data, None if split == "unlabeled" else found.labels)


def _listed(pairs: Any, folder: Path) -> Images:
    paths, labels = zip(*(pairs[row] for row in range(len(pairs))), strict=True)
    names = [Path(path).relative_to(folder).as_posix() for path in paths]
    return Images(np.array(names), np.array(labels), folder)


def _flowers(root: Path, split: str) -> Images:
    folder = root / "flowers-102"
    with _torchvision("jpg/, imagelabels.mat and setid.mat", folder) as datasets:
        return _listed(datasets.Flowers102(root, split, download=True, loader=str), folder)


def _cars(root: Path, split: str) -> Images:
    folder = root / "stanford_cars"
    files = "cars_train/, cars_test/, devkit/ and cars_test_annos_withlabels.mat"
    with _torchvision(files, folder) as datasets:
        return _listed(datasets.StanfordCars(root, split, loader=str), folder)


def _present(folder: Path) -> Path:
    if not (folder.is_dir() and subfolders(folder)):
        raise OSError(f"could not get the images: put them in {folder}, one subfolder per class")
    return folder


def _imagenet(root: Path, split: str) -> Images:
    """Labels number the sorted WordNet ids, as ImageNetV2's folders and torchvision's models do."""
    folder = root / "imagenet"
    if split in SUBSET_SHA256:
        images = _imagenet_subset(folder, split)
    else:
        images = from_folder(_present(folder / ("train" if split == "train" else "val")))
    assert images.labels is not None
    return replace(images, labels=np.unique(images.labels, return_inverse=True)[1])


def _imagenet_subset(folder: Path, split: str) -> Images:
    _present(folder / "train")
    listing = fetch(f"{_SUBSETS_URL}/{split}.txt", folder / f"{split}.txt")
    if hashlib.sha256(listing.read_bytes()).hexdigest() != SUBSET_SHA256[split]:
        raise ValueError(f"{listing} is not the published list: delete it to fetch that")
    files = sorted(listing.read_text().split())
    classes = [file.partition("_")[0] for file in files]
    names = [f"{label}/{file}" for label, file in zip(classes, files, strict=True)]
    if missing := [name for name in names if not (folder / "train" / name).is_file()]:
        raise OSError(
            f"{folder / 'train'} lacks {len(missing)} listed images, such as {missing[0]}"
        )
    return Images(np.array(names), np.array(classes), folder / "train")


def _imagenet_v2(root: Path, split: str) -> Images:
    images = from_folder(_present(root / f"imagenetv2-{split}-format-val"))
    assert images.labels is not None
    if not np.char.isdigit(images.labels).all():
        raise ValueError(f"the subfolders of {images.folder} must be class numbers, as published")
    return replace(images, labels=images.labels.astype(np.int64))


PUBLISHED = {
    "cifar10": Published(partial(_cifar, "CIFAR10", "cifar-10-python.tar.gz")),
    "cifar100": Published(partial(_cifar, "CIFAR100", "cifar-100-python.tar.gz")),
    "stl10": Published(_stl10, ("train", "test", "unlabeled")),
    "mnist": Published(partial(_mnist, "MNIST")),
    "fashion-mnist": Published(partial(_mnist, "FashionMNIST")),
    "flowers102": Published(_flowers, ("train", "val", "test")),
    "stanford-cars": Published(_cars),
    "imagenet": Published(_imagenet, ("train", "val", "test", *SUBSET_SHA256)),
    "imagenetv2": Published(_imagenet_v2, ("matched-frequency", "threshold0.7", "top-images")),
    "gratings": Published(gratings),
}
