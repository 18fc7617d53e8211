"""Kernels on raw pixels: curves predicted from one sample, and observed on other images."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from eigendecay.arrays import FloatArray
from eigendecay.estimators.task import Task
from eigendecay.experiments.study import Workspace
from eigendecay.sim.ridge_path import dual_weights
from eigendecay.theory import kernels

SUMMARY = "kernels' curves on pixels, predicted from a sample, and double descent under label noise"
COST = "2 minutes"
PAPER_COST = "larger samples, without a GPU"

# Rows are scaled to a mean squared length of 1, which suits the default bandwidth.
KERNELS: dict[str, Callable[..., FloatArray]] = {
    "linear": kernels.linear_kernel,
    "RBF": kernels.rbf_kernel,
    "Laplace": kernels.laplace_kernel,
    "NNGP, depth 1": kernels.nngp_kernel,
    "NTK, depth 3": partial(kernels.ntk_kernel, depth=3),
}


@dataclass(frozen=True)
class Config:
    sample: int  # the rows from which curves are predicted
    pool: int  # other rows, from which the observed fits draw theirs
    test: int
    sizes: tuple[int, ...]
    rows_per_size: int  # in all of a size's fits, as small samples vary most and cost least
    images: tuple[str, ...] = ("mnist", "cifar10")
    ridge: float = 0.01  # of the kernel's mean diagonal
    noisy_kernel: str = "linear"
    noise: tuple[float, ...] = (0.1, 0.4)  # shares of all labels that are redrawn at random
    seed: int = 0


_SIZES = (16, 32, 64, 125, 250, 500, 1000, 2000, 4000)
SCALES = {
    "smoke": Config(120, 120, 120, (10, 30, 100), rows_per_size=300, images=("gratings",)),
    "cpu": Config(2000, 5000, 3000, _SIZES, rows_per_size=8000),
    "paper": Config(6000, 16_000, 10_000, (*_SIZES, 8000, 12_000), rows_per_size=60_000),
}


class Split(NamedTuple):
    """Three disjoint sets of rows. ``test`` comes from the test split."""

    sample: FloatArray
    pool: FloatArray
    test: FloatArray


def run(config: Config, workspace: Workspace) -> dict[str, Any]:
    return {name: _curves(name, config, workspace) for name in config.images}


def _curves(images: str, config: Config, workspace: Workspace) -> list[dict[str, Any]]:
    rng = np.random.default_rng(config.seed)
    X, labels = _load(images, config, workspace, rng)
    targets = {noise: _targets(labels, noise, rng) for noise in (0.0, *config.noise)}
    curves = []
    for name, kernel in KERNELS.items():
        grams = Split(kernel(X.sample), kernel(X.pool), kernel(X.pool, X.test))
        ridge = config.ridge * float(grams.sample.diagonal().mean())
        for noise in targets if name == config.noisy_kernel else [0.0]:
            Y = targets[noise]
            predicted = Task.from_kernel(grams.sample, Y.sample).error(config.sizes, ridge)
            trials = [_test_errors(grams, Y, size, ridge, config) for size in config.sizes]
            curves.append(
                {
                    "kernel": name,
                    "noise": noise,
                    "sizes": list(config.sizes),
                    "predicted": predicted.tolist(),
                    "observed": [float(np.mean(each)) for each in trials],
                    "stderr": [float(np.std(each, ddof=1) / len(each) ** 0.5) for each in trials],
                }
            )
    return curves


def _load(name: str, config: Config, workspace: Workspace, rng: Generator) -> tuple[Split, Split]:
    """Pixels, centred and scaled as the pool's are, and their labels."""
    from eigendecay.experiments.data.sources import load_images

    parts, labels = [], []
    for split, count in (("train", config.sample + config.pool), ("test", config.test)):
        images = load_images(name, split, workspace.data)
        if images.labels is None or len(images) < count:
            raise ValueError(
                f"this study needs {count:,} labelled images in the {split} split of {name}"
            )
        rows = rng.permutation(len(images))[:count]
        parts.append(images.items[rows].reshape(count, -1))
        labels.append(images.labels[rows])
    X, cuts = np.vstack(parts, dtype=np.float64), np.cumsum([config.sample, config.pool])
    pool = X[slice(*cuts)]
    X -= pool.mean(axis=0)
    X /= np.linalg.norm(pool) / np.sqrt(len(pool))
    return Split(*np.split(X, cuts)), Split(*np.split(np.concatenate(labels), cuts))


def _targets(labels: Split, noise: float, rng: Generator) -> Split:
    """One-hot rows, shifted to sum to 0, after a share ``noise`` of the labels is redrawn."""
    classes = np.unique(np.concatenate(labels))
    noisy = (np.where(rng.random(len(y)) < noise, rng.choice(classes, len(y)), y) for y in labels)
    return Split(*((y[:, None] == classes) - 1 / len(classes) for y in noisy))


def _test_errors(grams: Split, Y: Split, size: int, ridge: float, config: Config) -> list[float]:
    """Of fits to random subsets of the pool, which are the same for every kernel."""
    rng, errors = np.random.default_rng([config.seed, size]), []
    for _ in range(max(config.rows_per_size // size, 2)):
        rows = np.sort(rng.choice(config.pool, size, replace=False))
        gram = grams.pool[np.ix_(rows, rows)].T
        (duals,) = dual_weights(gram, Y.pool[rows], np.array([size]), ridge)
        errors.append(float(np.square(duals @ grams.test[rows] - Y.test.T).sum() / config.test))
    return errors
