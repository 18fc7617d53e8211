"""Labelled rows in their principal modes, whether they came as features or as a Gram matrix."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from eigendecay.arrays import Array, FloatArray
from eigendecay.estimators.spectrum.thin_svd import thin_svd
from eigendecay.estimators.task.gram import RESOLVED, decomposed
from eigendecay.theory.leave_one_out import effective_ridge

GRADED = 1e-4  # Columns whose variances differ by more are decomposed in float64.
RIDGES_PER_DECADE = 2.5
LEAST_SPARE = 0.25  # of the rows, beyond the degrees of freedom


@dataclass(frozen=True, eq=False)
class Sample:
    """``modes`` (rows, rank) has orthogonal columns of unit mean square, largest eigenvalue first.

    ``dimension`` bounds the rank of the population, and is infinite for a kernel.
    """

    eigenvalues: FloatArray
    modes: Array
    targets: Array
    dimension: float

    @classmethod
    def of_features(cls, X: Array, Y: Array) -> Self:
        """From features (rows, features) and targets (rows, outputs), as given."""
        found = _single_precision(X) if X.dtype == np.float32 else None
        squares, modes = found or thin_svd(X.astype(np.float64, copy=False), RESOLVED)[::2]
        modes /= np.sqrt(squares / len(X))
        return cls(squares.astype(np.float64) / len(X), modes, Y, X.shape[1])

    @classmethod
    def of_gram(cls, K: Array, Y: Array) -> Self:
        """From a Gram matrix (rows, rows) and targets (rows, outputs), as given."""
        values, vectors = decomposed(K)
        vectors *= np.sqrt(len(K))
        return cls(values / len(K), vectors, Y, np.inf)

    @cached_property
    def power(self) -> FloatArray:
        """The targets' mean square along each mode."""
        weights = self.modes.T @ self.targets.astype(self.modes.dtype) / len(self.modes)
        return np.asarray(np.square(weights).sum(axis=1), np.float64)

    @cached_property
    def hides_modes(self) -> bool:
        """Whether fresh rows would bring new modes: many of these rows alone span one."""
        rows, rank = self.modes.shape
        leverage = np.einsum("ij,ij->i", self.modes, self.modes) / rows
        return bool(rank < self.dimension and np.mean(leverage > 0.99) > 0.3)

    @cached_property
    def ridges(self) -> tuple[FloatArray, FloatArray]:
        """A grid of ridges over the rows, and the population's ``z`` that each stands for.

        It is even in ``log z``, which has a floor if the rows ran out. Duplicate rows and tight
        clusters would pass for the end of the spectrum there, so the grid stops short of it.
        """
        (rows, rank), values = self.modes.shape, self.eigenvalues
        fine = np.geomspace(values.min() / 100, values.sum() * 30, 200)
        z = effective_ridge(values, rows, fine)
        usable = fine / z >= np.clip(4 * (1 - rank / rows), LEAST_SPARE, 0.8) * self.hides_modes
        log_z, log_zeta = np.log10(z[usable]), np.log10(fine[usable])
        count = int((log_z[-1] - log_z[0]) * RIDGES_PER_DECADE) + 3
        zeta = 10 ** np.interp(np.linspace(log_z[0], log_z[-1], count), log_z, log_zeta)
        return zeta, effective_ridge(values, rows, zeta)


def _single_precision(X: Array) -> tuple[Array, Array] | None:
    """Squared singular values and principal coordinates, or None if rounding spoils any."""
    from scipy.linalg import eigh

    if len(X) < X.shape[1]:
        return None
    gram = X.T @ X
    if gram.diagonal().min() < GRADED * gram.diagonal().max():
        gram = gram.astype(np.float64)
    values, vectors = eigh(gram, driver="evd", overwrite_a=True, check_finite=False)
    coordinates = X @ np.ascontiguousarray(vectors[:, ::-1], np.float32)
    squares = np.einsum("ij,ij->j", coordinates, coordinates)
    return (squares, coordinates) if (abs(values[::-1] - squares) < 0.01 * squares).all() else None
