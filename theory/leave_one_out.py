"""What one decomposition of a sample says about ridge regression at every ridge.

A sample of ``n`` rows has ``eigenvalues``, those of its Gram matrix over ``n``, and ``modes``
(rows, rank), orthogonal columns of unit mean square. ``zeta`` is a ridge over ``n``.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from eigendecay.arrays import Array, FloatArray

BLOCK_ELEMENTS = 2**21


class LeftOut(NamedTuple):
    """Each row as the fit to all the others sees it. The arrays are (zetas, rows)."""

    error: FloatArray  # squared, and summed over outputs
    odds: FloatArray  # h / (1 - h) for a leverage h: the posterior variance, over the ridge
    gain: FloatArray  # the sum of the squared weights that the prediction gives the other targets


def shares(eigenvalues: FloatArray, zeta: FloatArray) -> FloatArray:
    """The share of each mode that is learnt at each ``zeta``: (zetas, modes)."""
    return eigenvalues / (eigenvalues + zeta[:, None])


def effective_ridge(eigenvalues: FloatArray, rows: int, zeta: FloatArray) -> FloatArray:
    """The ``z = zeta / (1 - df / n)`` at which the population has the sample's degrees of freedom.

    It is ``(ridge + t) / n`` in He & Ozay's Equation 18.

    >>> effective_ridge(np.array([1.0]), rows=2, zeta=np.array([1.0])).round(3)
    array([1.333])
    """
    unlearnt = (zeta[:, None] / (eigenvalues + zeta[:, None])).sum(axis=1)
    return np.asarray(zeta * rows / (rows - len(eigenvalues) + unlearnt))


def left_out_residuals(
    eigenvalues: FloatArray, modes: Array, targets: Array, zeta: FloatArray
) -> Iterator[Array]:
    """For each ``zeta``, each target less its prediction from the other rows: (rows, outputs).

    It is the residual of the fit to all rows, over ``1 - h``. Products keep the type of ``modes``.
    """
    for block in _Fits(eigenvalues, modes, targets).left_out(zeta):
        yield from np.ascontiguousarray(block.swapaxes(0, 1))


def leave_one_out(
    eigenvalues: FloatArray, modes: Array, targets: Array, zeta: FloatArray
) -> LeftOut:
    """The exact results of leaving out each row in turn, at each ``zeta``."""
    fits = _Fits(eigenvalues, modes, targets)
    error = np.vstack([np.einsum("ijk,ijk->ji", block, block) for block in fits.left_out(zeta)])

    learnt = shares(eigenvalues, zeta)
    sums = fits.diagonals(np.vstack([learnt, learnt**2, 1 - learnt, (1 - learnt) ** 2]))
    leverage, leverage_2, spare, spare_2 = np.split(sums.astype(np.float64), 4)
    spare, spare_2 = spare + fits.outside, spare_2 + fits.outside
    # The two are equal, and each loses its digits where the other keeps them.
    off_diagonal = np.where(leverage < 0.5, leverage_2 - leverage**2, spare_2 - spare**2)
    return LeftOut(error.astype(np.float64), leverage / spare, off_diagonal.clip(0) / spare**2)


class _Fits:
    """Residuals are sums over what is not learnt, so that they keep their digits as they vanish."""

    def __init__(self, eigenvalues: FloatArray, modes: Array, targets: Array) -> None:
        n, rank = modes.shape
        self.eigenvalues, self.modes, self.squares = eigenvalues, modes, np.square(modes)
        targets = targets.astype(modes.dtype, copy=False)
        self.weights = modes.T @ targets / n
        # A row that alone spans a direction has nothing outside the modes but rounding.
        outside = 1 - self.squares.sum(axis=1) / n
        inside = (rank == n) | (outside < 1000 * np.finfo(modes.dtype).eps)
        self.outside = np.where(inside, 0, outside)
        self.residuals = np.where(inside[:, None], 0, targets - modes @ self.weights)

    def diagonals(self, gains: FloatArray) -> Array:
        """The diagonal of the matrix that scales each mode by a row of ``gains``."""
        return np.asarray((gains / len(self.modes)).astype(self.modes.dtype) @ self.squares.T)

    def left_out(self, zeta: FloatArray) -> Iterator[Array]:
        """The residuals at a few ridges at a time: (rows, zetas, outputs)."""
        step = max(1, BLOCK_ELEMENTS // self.residuals.size)
        return (self._block(zeta[start : start + step]) for start in range(0, len(zeta), step))

    def _block(self, zeta: FloatArray) -> Array:
        n, rank = self.modes.shape
        unlearnt = zeta[:, None] / (self.eigenvalues + zeta[:, None])
        missed = unlearnt.T.astype(self.modes.dtype)[:, :, None] * self.weights[:, None]
        found = (self.modes @ missed.reshape(rank, -1)).reshape(n, len(zeta), -1)
        found += self.residuals[:, None]
        found /= (self.diagonals(unlearnt) + self.outside).T[:, :, None]
        return np.asarray(found)
