"""ReLU networks trained by gradient descent, beside their tangent kernel's predicted curve."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.linalg import eigvalsh

from eigendecay.arrays import FloatArray
from eigendecay.experiments.studies._shared.curve_pairs import side_by_side
from eigendecay.experiments.study import Workspace
from eigendecay.sim.relu_network import ReluNetwork
from eigendecay.sim.ridge import ObservedCurve
from eigendecay.sim.ridge_path import dual_weights
from eigendecay.sim.sphere import SphereTarget, on_sphere
from eigendecay.theory.kernels import ntk_kernel
from eigendecay.theory.sphere import sphere_spectrum

SUMMARY = "wider networks, trained by gradient descent, approach their tangent kernel's curve"
COST = "a minute"
PAPER_COST = "a larger simulation, without a GPU"


@dataclass(frozen=True)
class Config:
    dimension: int
    widths: tuple[int, ...]
    sizes: tuple[int, ...]
    repeats: int
    depth: int = 1
    steps: int = 2000
    tolerance: float = 1e-4  # the mean squared training error at which descent stops
    power: tuple[float, ...] = (0, 0.5, 0.5)  # the target's, in each degree from 0
    test_rows: int = 1000
    seed: int = 0


SCALES = {
    "smoke": Config(6, widths=(32, 512), sizes=(8, 32), repeats=8, steps=300, test_rows=200),
    "cpu": Config(10, widths=(32, 128, 512, 2048), sizes=(4, 8, 16, 32, 64, 128, 256), repeats=40),
    "paper": Config(
        20, widths=(64, 256, 1024), sizes=(16, 64, 256, 512, 1024), repeats=20, depth=2, steps=5000
    ),
}


def run(config: Config, workspace: Workspace) -> dict[str, Any]:
    rng, sizes = np.random.default_rng(config.seed), np.array(config.sizes)
    spectrum = sphere_spectrum("ntk", config.dimension, depth=config.depth)
    predicted = spectrum.learning_curve(config.power, sizes, ridge=0).error
    target = SphereTarget.random(config.power, config.dimension, rng)

    kernel, networks = zip(
        *(_trial(config, target, rng) for _ in range(config.repeats)), strict=True
    )
    errors, gaps, training = np.transpose(networks, (3, 1, 0, 2))
    return {
        "kernel": side_by_side(predicted, ObservedCurve(sizes, np.array(kernel))),
        "networks": [
            side_by_side(predicted, ObservedCurve(sizes, errors[i]))
            | {
                "width": width,
                "gap": gaps[i].mean(axis=0).tolist(),
                "training_error": training[i].mean(axis=0).tolist(),
            }
            for i, width in enumerate(config.widths)
        ],
    }


def _trial(config: Config, target: SphereTarget, rng: Generator) -> tuple[FloatArray, FloatArray]:
    """Kernel regression's test error at each size, and three mean squares for each width and size.

    They are a network's test error, its gap to the kernel's fit on the test rows, and its training
    error. Its output at initialisation is subtracted, so that its limit is exactly that fit.
    """
    sizes, d, depth = np.array(config.sizes), config.dimension, config.depth
    X, X_test = on_sphere(sizes.max(), d, rng), on_sphere(config.test_rows, d, rng)
    y, y_test, gram = target(X), target(X_test), ntk_kernel(X, depth=depth)
    rates = [1 / float(eigvalsh(gram[:size, :size])[-1]) for size in sizes]
    limits = dual_weights(gram, y[:, None], sizes, 0.0)[:, 0] @ ntk_kernel(X, X_test, depth)

    found = np.empty((len(config.widths), len(sizes), 3))
    for i, width in enumerate(config.widths):
        start = ReluNetwork.random(d, width, depth, rng)
        shifted, offset = y + start(X), start(X_test)
        for j, size in enumerate(sizes):
            rows, wanted = X[:size], shifted[:size]
            network = start.trained(rows, wanted, rates[j], config.steps, config.tolerance)
            fit = network(X_test) - offset
            misses = fit - y_test, fit - limits[j], network(rows) - wanted
            found[i, j] = [np.square(miss).mean() for miss in misses]
    return np.square(limits - y_test).mean(axis=1), found
