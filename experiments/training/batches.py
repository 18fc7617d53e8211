"""The batches of a run. Each depends only on the seed and the step, so resuming needs no state."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from eigendecay.arrays import Array
from eigendecay.experiments.config import Config, Views
from eigendecay.experiments.data.images import Images
from eigendecay.experiments.data.prefetch import read_ahead
from eigendecay.experiments.runtime.distributed import rank, world_size
from eigendecay.experiments.runtime.hardware import send
from eigendecay.experiments.training.views import BOX, crop_boxes, draw

DEVICE_BYTES = 4 << 30
# Larger views are cut from the full-size file, which has the detail that a small crop needs.
_LARGEST_CACHED_SIZE = 96
_ORDER, _DRAWS, _CROPS = range(3)


def ready(images: Images, size: int) -> Images:
    """Arrays and small folders in memory at ``size``. Large folders are left to stream."""
    streams = size > _LARGEST_CACHED_SIZE or 3 * len(images) * size**2 > DEVICE_BYTES
    return images if images.folder and streams else images.framed(size)


def cropped(
    images: Images, row: int, views: Views, rng: np.random.Generator, n: int, size: int
) -> Array:
    """``n`` random crops of one image, (n, size, size, channels)."""
    picture = images.picture(row, round(size / views.min_area**0.5))
    crops = [
        picture.crop((left, top, left + w, top + h)).resize((size, size), Image.Resampling.BILINEAR)
        for top, left, h, w in crop_boxes(views, rng, n, picture.height, picture.width).tolist()
    ]
    return np.stack([np.atleast_3d(np.asarray(crop)) for crop in crops])


@lru_cache(2)
def _order(seed: int, epoch: int, count: int) -> Array:
    return np.random.default_rng([seed, _ORDER, epoch]).permutation(count)


class Batches:
    """This process's share of each batch. An epoch leaves out the images that fill no batch."""

    def __init__(
        self, images: Images, config: Config, size: int, view_count: int, device: torch.device
    ) -> None:
        self.images, self.size, self.view_count, self.device = images, size, view_count, device
        self.seed = config.seed
        self.views = config.views_for(images.channels, size)
        if config.batch_size % world_size():
            raise ValueError(f"batch_size must be a multiple of the {world_size()} processes")
        share = min(config.batch_size, len(images)) // world_size()
        if share < 2:
            raise ValueError("training needs at least 2 images in a batch, in each process")
        self.batch_size = share * world_size()
        self.mine = slice(rank() * share, (rank() + 1) * share)
        self.per_epoch = len(images) // self.batch_size
        labels = np.zeros(len(images)) if images.labels is None else images.labels
        classes, self.codes = np.unique(labels, return_inverse=True)
        self.classes = len(classes)
        if not images.folder:
            pixels = torch.from_numpy(np.require(images.items, requirements="W"))
            self.pixels = pixels.to(device) if pixels.nbytes <= DEVICE_BYTES else pixels

    def _rng(self, *key: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *key])

    def rows(self, step: int) -> Array:
        epoch, index = divmod(step, self.per_epoch)
        order = _order(self.seed, epoch, len(self.images))
        return order[index * self.batch_size :][self.mine]

    def _pixels(self, steps: range) -> Iterator[Tensor]:
        def crops(job: tuple[int, int]) -> Array:
            rng = self._rng(_CROPS, *job)
            return cropped(self.images, job[1], self.views, rng, self.view_count, self.size)

        if self.images.folder:
            jobs = ([(step, row) for row in self.rows(step).tolist()] for step in steps)
            yield from (batch.transpose(0, 1) for batch in read_ahead(crops, jobs))
            return
        for step in steps:
            batch = self.pixels[send(torch.from_numpy(self.rows(step)), self.pixels.device)]
            yield batch.permute(0, 3, 1, 2).expand(self.view_count, -1, -1, -1, -1)

    def over(self, steps: range) -> Iterator[tuple[Tensor, ...]]:
        """For each step: uint8 images (views, n, channels, size, size), their draws and labels."""
        for step, pixels in zip(steps, self._pixels(steps), strict=True):
            count = self.view_count * self.batch_size
            draws = draw(self.views, self._rng(_DRAWS, step), count, self.size)
            if self.images.folder:  # These are cropped already.
                draws[:, BOX] = torch.tensor([0, 0, self.size, self.size])
            draws = draws.view(self.view_count, self.batch_size, -1)[:, self.mine]
            labels = torch.from_numpy(self.codes[self.rows(step)])
            yield tuple(send(part, self.device) for part in (pixels, draws, labels))
