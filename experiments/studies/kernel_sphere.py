"""Kernel regression on the sphere learns one degree after another (Bordelon et al., 2020)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eigendecay.experiments.studies._shared.curve_pairs import side_by_side
from eigendecay.experiments.studies._shared.gaussian_ridge import spread_sizes
from eigendecay.experiments.study import Workspace
from eigendecay.sim.ridge import ObservedCurve
from eigendecay.sim.ridge_path import dual_weights
from eigendecay.sim.sphere import SphereTarget, on_sphere
from eigendecay.theory.kernels import ntk_kernel
from eigendecay.theory.sphere import sphere_spectrum

SUMMARY = "a tangent kernel on the sphere learns the target's degrees in stages"
COST = "a minute"
PAPER_COST = "a larger simulation, without a GPU"


@dataclass(frozen=True)
class Config:
    dimension: int
    largest: int
    repeats: int
    points: int
    test_rows: int = 1000
    depth: int = 2
    power: tuple[float, ...] = (0, 1, 1, 1)  # the target's, in each degree from 0
    ridge: float = 0.0
    far_dimension: int = 1000  # a case that only the theory can reach
    far_largest: float = 1e12
    seed: int = 0


SCALES = {
    "smoke": Config(dimension=8, largest=256, repeats=10, points=5, test_rows=300),
    "cpu": Config(dimension=15, largest=4096, repeats=20, points=13),
    "paper": Config(dimension=30, largest=16384, repeats=50, points=29, test_rows=4000),
}


def run(config: Config, workspace: Workspace) -> dict[str, Any]:
    rng, d, depth = np.random.default_rng(config.seed), config.dimension, config.depth
    sizes = np.array(spread_sizes(config.largest, config.points))
    spectrum = sphere_spectrum("ntk", d, depth=depth)
    target = SphereTarget.random(config.power, d, rng)

    totals = np.empty((config.repeats, len(sizes)))
    parts = np.empty((len(config.power), *totals.shape))
    for repeat in range(config.repeats):
        X, X_test = on_sphere(config.largest, d, rng), on_sphere(config.test_rows, d, rng)
        gram = ntk_kernel(X, depth=depth).T  # In Fortran order, it is factored without a copy.
        duals = dual_weights(gram, target(X)[:, None], sizes, config.ridge)[:, 0]
        misses = duals @ ntk_kernel(X, X_test, depth) - target(X_test)
        totals[repeat] = np.square(misses).mean(axis=1)
        parts[:, repeat] = target.errors(X, duals, spectrum.traces)

    theory = spectrum.learning_curve(config.power, sizes, config.ridge)
    degrees = [
        {"degree": k, "harmonics": spectrum.multiplicities[k]}
        | side_by_side(theory.mode_error[:, k], ObservedCurve(sizes, parts[k]))
        for k in _degrees(config)
    ]
    total = side_by_side(theory.error, ObservedCurve(sizes, totals))
    return {"total": total, "degrees": degrees, "far": _far(config)}


def _far(config: Config) -> dict[str, Any]:
    spectrum = sphere_spectrum("ntk", config.far_dimension, depth=config.depth)
    sizes = np.geomspace(1, config.far_largest, 73)
    theory = spectrum.learning_curve(config.power, sizes, config.ridge)

    def curve(errors: Any) -> dict[str, Any]:
        return {"sizes": sizes.tolist(), "predicted": errors.tolist()}

    degrees = [
        {"degree": k, "harmonics": spectrum.multiplicities[k]} | curve(theory.mode_error[:, k])
        for k in _degrees(config)
    ]
    return {"total": curve(theory.error), "degrees": degrees}


def _degrees(config: Config) -> list[int]:
    return [k for k, power in enumerate(config.power) if power]
