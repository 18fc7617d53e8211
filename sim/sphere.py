"""Inputs that are uniform on the unit sphere, and targets of known power in each degree.

``P_k`` is the Gegenbauer polynomial with ``P_k(1) = 1``, and ``N_k`` counts the harmonics of degree
``k``. All else follows from ``E[P_k(a . x) P_k(b . x)] = P_k(a . b) / N_k``.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from eigendecay.arrays import FloatArray, row_blocks
from eigendecay.theory.sphere.spectrum import multiplicity

CENTRES = 64  # A single P_k has heavy tails, which would make errors vary widely between samples.
BLOCK_ELEMENTS = 2**16


def on_sphere(rows: int, dimension: int, rng: Generator) -> FloatArray:
    X = rng.standard_normal((rows, dimension))
    return np.asarray(X / np.linalg.norm(X, axis=1, keepdims=True))


@dataclass(frozen=True, eq=False)
class SphereTarget:
    """The function ``sum(weights[k, j] P_k(centres[j] . x))``."""

    centres: FloatArray
    weights: FloatArray

    @classmethod
    def random(cls, power: Sequence[float], dimension: int, rng: Generator) -> Self:
        """A target whose part of degree ``k`` has exactly the mean square ``power[k]``."""
        centres = on_sphere(CENTRES, dimension, rng)
        weights = rng.standard_normal((len(power), 1, CENTRES))
        scales = np.sqrt(np.asarray(power)[:, None] / _mean_squares(centres, weights))
        return cls(centres, scales * weights[:, 0])

    def __call__(self, X: FloatArray) -> FloatArray:
        polynomials = _gegenbauer(X @ self.centres.T, X.shape[1])
        return np.sum([P @ w for w, P in zip(self.weights, polynomials, strict=False)], axis=0)

    def errors(self, X: FloatArray, duals: FloatArray, traces: FloatArray) -> FloatArray:
        """The exact squared error of kernel fits in each of the target's degrees: (degrees, fits).

        Each row of ``duals`` weights the kernel at the rows of ``X``. The kernel is
        ``sum(traces[k] P_k)``.
        """
        fitted = traces[: len(self.weights), None, None] * duals
        wanted = np.repeat(self.weights[:, None], len(duals), axis=1)
        return _mean_squares(np.vstack([X, self.centres]), np.concatenate([fitted, -wanted], 2))


def _mean_squares(points: FloatArray, weights: FloatArray) -> FloatArray:
    """Of ``sum(weights[k, i, j] P_k(points[j] . x))`` over ``j``, for each ``k`` and ``i``."""
    dimension, cosines = points.shape[1], points @ points.T
    sums = np.zeros(weights.shape[:2])
    for rows in row_blocks(cosines, BLOCK_ELEMENTS):
        polynomials = _gegenbauer(cosines[rows], dimension)
        for total, w, P in zip(sums, weights, polynomials, strict=False):
            total += (w @ P.T * w[:, rows]).sum(axis=1)
    return np.array([total / multiplicity(dimension, k) for k, total in enumerate(sums)])


def _gegenbauer(cosines: FloatArray, d: int) -> Iterator[FloatArray]:
    """``P_0``, ``P_1`` and so on without end."""
    before, now, k = np.ones_like(cosines), cosines, 1
    yield before
    while True:
        yield now
        before, now = now, ((2 * k + d - 2) * cosines * now - k * before) / (k + d - 2)
        k += 1
