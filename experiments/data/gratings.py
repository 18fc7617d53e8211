"""Made-up images that need no download, for trying a pipeline out."""

from pathlib import Path

import numpy as np

from eigendecay.experiments.data.arrays import from_arrays
from eigendecay.experiments.data.images import Images

CLASSES, SIDE = 6, 8
COUNTS = {"train": 240, "test": 120}


def gratings(root: Path, split: str) -> Images:
    """Noisy coloured stripes. A class is a direction and a frequency, which a flip keeps."""
    count = COUNTS[split]
    rng, labels = np.random.default_rng(count), np.arange(count) % CLASSES
    position = np.indices((SIDE, SIDE))[labels % 2] / SIDE
    cycles, phase = (1 + labels // 2)[:, None, None], rng.random((count, 1, 1))
    wave = np.sin(2 * np.pi * (cycles * position + phase))[..., None]
    pixels = 0.5 + wave * rng.uniform(0.1, 0.4, (count, 1, 1, 3))
    return from_arrays((pixels + rng.normal(0, 0.1, pixels.shape)).clip(0, 1), labels)
