"""Small image sets and settings for the tests of pretraining and embedding."""

import numpy as np
from PIL import Image
from sklearn.datasets import load_digits

from eigendecay.experiments.config import Config, Views
from eigendecay.experiments.data.arrays import from_arrays
from eigendecay.experiments.data.sources import Data

# The parts of the fast preset, for 8-pixel images.
FAST = {"encoder": "whitened", "optimizer": "muon", "schedule": "linear"}
FAST["views"] = Views(min_area=0.4, max_area=0.9, size=6)


def stripes(n=48, size=8, seed=0):
    """Noisy colour images of three classes: stripes across, stripes down and checks."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) % 3
    wave = np.sin(np.arange(size) * 1.5 + rng.uniform(0, 7, (2, n, 1)))
    across, down = wave[0][:, :, None], wave[1][:, None, :]
    pattern = np.choose(y[:, None, None], [across + 0 * down, down + 0 * across, across * down])
    colour = rng.uniform(70, 180, (n, 1, 1, 3))
    X = colour + 40 * pattern[..., None] + rng.normal(0, 10, (n, size, size, 3))
    return X.clip(0, 255).astype(np.uint8), y


def tiny_data(n=48):
    return Data(from_arrays(*stripes(n)), from_arrays(*stripes(n, seed=1)))


def digits():
    """scikit-learn's 8 x 8 handwritten digits."""
    X, y = load_digits(return_X_y=True)
    images = from_arrays(X.reshape(-1, 8, 8) / 16, y)
    return Data(images.take(slice(1200)), images.take(slice(1200, None)))


def tiny_config(**changes):
    settings = {"widths": (4, 8, 12), "projector_width": 16, "queue": 40, "batch_size": 16}
    return Config(**settings | {"epochs": 2, "precision": "float32", "device": "cpu"} | changes)


def write_folder(folder, X, names):
    for image, name in zip(X, names, strict=True):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / name)
    return folder


def class_folder(folder, n=24, size=8):
    X, y = stripes(n, size)
    names = [f"{('across', 'down', 'checks')[k]}/{row:02}.png" for row, k in enumerate(y)]
    return write_folder(folder, X, names)
