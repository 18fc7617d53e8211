"""Which images a run trains on, and what it records about them."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from eigendecay.experiments.config import TIMM, Config
from eigendecay.experiments.data.images import Framing, Images
from eigendecay.experiments.data.sources import Data
from eigendecay.experiments.encoders.patch_whitening import PatchWhitening
from eigendecay.experiments.objectives.base import Objective
from eigendecay.files.labels.missing import is_missing


def missing_labels(data: Data, missing_label: object) -> list[str]:
    """The values that mean "no label". The splits are judged together: one may hold no other."""
    splits = [s.labels for s in (data.train, data.test) if s is not None and s.labels is not None]
    labels = np.concatenate([split.astype(str) for split in splits] or [np.array([], str)])
    return sorted(set(labels[is_missing(labels, missing_label)].tolist()))


def by_labelling(images: Images, missing: list[str]) -> tuple[Images, Images]:
    """The images that have a label, and the rest."""
    if images.labels is None:
        return images.take(slice(0)), images
    rest = np.isin(images.labels.astype(str), missing)
    return images.take(~rest) if rest.any() else images, images.take(rest)


def training_images(data: Data, config: Config, missing: list[str], needs_labels: bool) -> Images:
    images, extra = data.train, data.unlabeled
    if needs_labels:
        images = by_labelling(images, missing)[0]
        if images.labels is None or len(np.unique(images.labels)) < 2:
            raise ValueError(f"{config.method} needs images labelled with at least two classes")
    elif extra is not None:
        if images.folder and extra.folder:
            paths = [str(images.folder.absolute() / name) for name in images.items]
            paths += [str(extra.folder.absolute() / name) for name in extra.items]
            images = Images(np.array(paths), folder=images.folder, white=images.white)
        elif images.items.shape[1:] == extra.items.shape[1:]:
            images = Images(np.concatenate([images.items, extra.items]))
        else:
            raise ValueError("the unlabeled images must have the shape of the training images")
    return images.sample(config.limit)


def image_size(images: Images, config: Config) -> int:
    if config.size:
        return config.size
    if images.folder:
        return 224 if config.encoder.startswith(("resnet50", TIMM)) else 32
    return int(min(images.items.shape[1:3]))


def _sample(images: Images, size: int) -> Tensor:
    """Enough images for their pixels' statistics, in [0, 1]."""
    batches = images.sample(max(2_000_000 // size**2, 64)).batches(Framing(size), 256)
    return torch.cat(list(batches)).double() / 255


def fit_whitening(model: Objective, images: Images) -> None:
    """Compute the filters of any patch-whitening layer, a teacher's too."""
    for layer in model.modules():
        if isinstance(layer, PatchWhitening):
            layer.fit(model.encoder.normalize(_sample(images, model.encoder.framing.size)))


def normalisation(images: Images, config: Config, size: int) -> dict[str, Any]:
    """Each channel's mean and deviation: the config's, or else those of a sample of the images."""
    std, mean = torch.std_mean(_sample(images, size), (0, 2, 3))
    found = {
        "mean": config.mean or mean.tolist(),
        "std": config.std or std.clamp(min=0.01).tolist(),
    }
    for name, values in found.items():
        if len(values) != images.channels:
            raise ValueError(
                f"{name} has {len(values)} entries, for {images.channels}-channel images"
            )
    return {name: [round(value, 6) for value in values] for name, values in found.items()}
