"""Theory beside observation for ridge regression on Gaussian features."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.experiments.studies._shared.curve_pairs import side_by_side
from eigendecay.sim.ridge import gaussian_curve
from eigendecay.theory.curves import learning_curve


def compare(
    eigenvalues: ArrayLike,
    target_power: ArrayLike,
    sizes: ArrayLike,
    ridge: float,
    noise: float,
    repeats: int,
    seed: int,
) -> dict[str, Any]:
    """The predicted and the observed learning curve, as plain JSON values."""
    task = eigenvalues, target_power, sizes, ridge, noise
    return side_by_side(learning_curve(*task).error, gaussian_curve(*task, repeats, seed))


def spread_sizes(largest: int, points: int) -> list[int]:
    """Up to ``points`` different sizes from 1 to ``largest``, evenly spaced on a log axis."""
    return sorted({round(size) for size in np.geomspace(1, largest, points)})
