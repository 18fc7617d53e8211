"""The inputs of the learning-curve theory, estimated from labelled rows.

A sample spreads its eigenvalues, and each of its modes picks up target power by chance. Two things
can still be measured without that bias, at every ridge ``zeta``: the degrees of freedom ``df`` and
the generalised cross-validation error. They equal the population's at ``z = zeta / (1 - df / n)``,
so the sample's values are adjusted until they reproduce both. This holds with fewer rows than
features too.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import FloatArray
from eigendecay.estimators.spectrum.thin_svd import thin_svd
from eigendecay.theory.curves import learning_curve


@dataclass(frozen=True)
class Task:
    """The ``eigenvalues``, each mode's ``target_power``, and the ``noise`` that none explains."""

    eigenvalues: FloatArray
    target_power: FloatArray
    noise: float

    def error(self, sizes: ArrayLike, ridge: float) -> FloatArray:
        """The predicted squared error on new labelled rows, which includes their noise."""
        curve = learning_curve(self.eigenvalues, self.target_power, sizes, ridge, self.noise)
        return curve.error + self.noise

    def best_ridge(self, sizes: ArrayLike) -> float:
        """The one ridge with the lowest predicted log error on average over ``sizes``."""
        ridges = self.eigenvalues.sum() * np.geomspace(1e-4, 1e2, 31)
        cost = cache(lambda i: np.log(self.error(sizes, ridges[i])).mean())
        rough = min(range(0, len(ridges), 3), key=cost)
        return float(ridges[min(range(len(ridges))[max(rough - 2, 0) : rough + 3], key=cost)])


class Sample:
    """Centred features (rows, features) and targets (rows, outputs) in their principal modes.

    ``modes`` (rows, rank) has columns of unit mean square, and ``modes @ weights`` is the
    least-squares fit of ``targets``.
    """

    def __init__(self, X: FloatArray, Y: FloatArray) -> None:
        n, self.dimension = X.shape
        squares, _, self.modes = thin_svd(X, 1e-12)
        self.eigenvalues: FloatArray = squares / n
        self.modes /= np.sqrt(self.eigenvalues)
        self.weights: FloatArray = self.modes.T @ Y / n
        self.targets = Y

    def learnt(self, zeta: FloatArray) -> FloatArray:
        """The share of each mode in a fit to all rows with ridge ``n zeta``: (zetas, rank)."""
        return self.eigenvalues / (self.eigenvalues + zeta[:, None])

    def equivalent_ridges(self) -> tuple[FloatArray, FloatArray]:
        """A grid of ``zeta``, and the population's ``z = kappa / S`` that each stands for."""
        zeta = np.geomspace(self.eigenvalues[-1] / 1e3, self.eigenvalues.sum() * 1e3, 160)
        spare = 1 - self.learnt(zeta).sum(axis=1) / len(self.modes)
        usable = spare > 0.05
        return zeta[usable], zeta[usable] / spare[usable]

    def task(self) -> Task:
        n, rank = self.modes.shape
        power = np.square(self.weights).sum(axis=1)
        residual = np.square(self.targets - self.modes @ self.weights).sum() / n
        zeta, z = self.equivalent_ridges()
        learnt = self.learnt(zeta)
        df = learnt.sum(axis=1)
        validated = (np.square(1 - learnt) @ power + residual) / (1 - df / n) ** 2

        # Only a sample that has run out of rows can hide modes of the population.
        hidden = self.dimension - rank if rank > 0.9 * n else 0
        eigenvalues = _match_spectrum(np.pad(self.eigenvalues, (0, hidden), "edge"), z, df)
        share = eigenvalues / (eigenvalues + z[:, None])
        unlearnt = validated * (1 - np.square(share).sum(axis=1) / n)

        # Start from the classical correction: each mode gains noise / n by chance.
        noise = residual * n / (n - rank) if rank <= 0.9 * n else unlearnt[0] / 2
        start = np.pad(np.maximum(power - noise / n, power / 10), (0, hidden), "edge")
        kernel = np.column_stack([np.square(1 - share), np.ones(len(z))])
        *target_power, noise = _match_power(np.append(start, noise), kernel, unlearnt)
        return Task(eigenvalues, np.array(target_power), float(noise))


def _match_spectrum(eigenvalues: FloatArray, z: FloatArray, df: FloatArray) -> FloatArray:
    """Slide each eigenvalue by the gap in degrees of freedom that remains at its own scale."""
    for _ in range(20):
        share = eigenvalues / (eigenvalues + z[:, None])
        shift = (df - share.sum(axis=1)) / (share * (1 - share)).sum(axis=1)
        along = np.interp(np.log(eigenvalues), np.log(z), shift.clip(-0.5, 0.5))
        eigenvalues = eigenvalues * np.exp(along)
    return eigenvalues


def _match_power(power: FloatArray, kernel: FloatArray, wanted: FloatArray) -> FloatArray:
    """Richardson-Lucy steps towards ``kernel @ power = wanted``, which keep it non-negative."""
    relative = kernel / wanted[:, None]
    total = relative.sum(axis=0)
    for _ in range(200):
        power = power * ((1 / (relative @ power)) @ relative) / total
    return power
