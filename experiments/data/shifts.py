"""Test images changed in ways that no training view is, to stand for a second test set."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

from eigendecay.arrays import Array
from eigendecay.experiments.data.images import Images

SHIFTS: dict[str, Callable[[Array], Array]] = {
    "blurred": lambda x: ndimage.gaussian_filter(x, 0.7, axes=(1, 2)),
    "noisy": lambda x: x + np.random.default_rng(0).normal(0, 12, x.shape),
    "rotated": lambda x: ndimage.rotate(x, 15, (1, 2), reshape=False, order=1, mode="reflect"),
}


def shifted(images: Images, shift: str) -> Images:
    pixels = SHIFTS[shift](images.items.astype(np.float32))
    return Images(np.rint(pixels).clip(0, 255).astype(np.uint8), images.labels)
