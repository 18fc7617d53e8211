"""Ridge regression on features that differ only by a gain on each column.

Products go through scipy's BLAS, for the reason that `ridge_path` gives.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy.linalg import get_blas_funcs, get_lapack_funcs

from eigendecay.arrays import Array, FloatArray, IntArray
from eigendecay.estimators.comparison.subsets import BLOCKS, Ring
from eigendecay.estimators.task.sample import Sample
from eigendecay.sim.ridge_path import dual_weights, ridge_path

DUAL_SHARE = 0.6  # Up to this many rows per feature, a fit is cheaper through its Gram matrix.
ROUNDING_SHARE = 0.1  # Rounding in the normal equations must stay under this share of the ridge.


@dataclass(frozen=True)
class FeatureFits:
    """Training rows ``X`` and test rows, in float32 or float64. Each of ``gains`` gives a curve."""

    X: Array
    X_test: Array
    Y: FloatArray
    gains: Sequence[FloatArray]
    clipped: bool

    def __len__(self) -> int:
        return len(self.gains)

    def samples(self) -> Iterator[Sample]:
        return (Sample.of_features(self.X * g.astype(self.X.dtype), self.Y) for g in self.gains)

    def scores(self, ring: Ring, ridges: Sequence[float], tops: Sequence[float]) -> Iterator[Array]:
        """For each of the ring's repeats, each curve's scores: (test rows, sizes, outputs).

        ``tops`` are the curves' top eigenvalues, which tell how much the rounding matters.
        """
        X, Y, d = self.X, self.Y.astype(self.X.dtype), self.X.shape[1]
        test = self.X_test[ring.test]
        gemm, syrk = get_blas_funcs(("gemm", "syrk"), (X,))
        rounding = max(np.finfo(X.dtype).eps, 1e-11) * len(X) * np.array(tops)
        stable = rounding < ROUNDING_SHARE * np.array(ridges)

        def products(rows: IntArray) -> tuple[Array, Array]:
            columns = X[rows].T
            return syrk(1.0, columns, lower=True), gemm(1.0, columns, Y[rows])

        whole_blocks = cache(lambda block: products(ring.blocks[block]))
        for first, sizes in enumerate(ring.sizes):
            rows, few = ring.rows(first, sizes[-1]), sizes[sizes <= DUAL_SHARE * d]
            weights = np.empty((len(ridges), len(sizes), Y.shape[1], d), X.dtype)
            many = sizes[len(few) :] if stable.any() else sizes[:0]
            equations = _normal_equations(ring, first, many, whole_blocks, products)
            for at, (gram, cross) in enumerate(equations, len(few)):
                for i in np.flatnonzero(stable).tolist():
                    weights[i, at] = _solved(gram, cross, ridges[i], self.gains[i]).T
            for i, (gains, ridge) in enumerate(zip(self.gains, ridges, strict=True)):
                if not stable[i]:
                    weights[i] = gains * ridge_path(X[rows] * gains, self.Y[rows], sizes, ridge)
                elif len(few):
                    gains, chosen = gains.astype(X.dtype), rows[: few[-1]]
                    Z = (X[chosen] * gains).T
                    duals = dual_weights(
                        syrk(1.0, Z, trans=True, lower=True), Y[chosen], few, ridge
                    )
                    plain = gemm(1.0, Z, duals.reshape(-1, len(chosen)).T)
                    weights[i, : len(few)] = gains * plain.T.reshape(len(few), -1, d)
                found = gemm(1.0, weights[i].reshape(-1, d).T, test.T, trans_a=True)
                yield found.T.reshape(len(test), len(sizes), -1)


def _normal_equations(
    ring: Ring,
    first: int,
    sizes: IntArray,
    of_block: Callable[[int], tuple[Array, Array]],
    of_rows: Callable[[IntArray], tuple[Array, Array]],
) -> Iterator[tuple[Array, Array]]:
    """``X'X`` and ``X'Y`` at each size, from the nearest number of whole blocks."""
    order, count, used = ring.rows(first), 0, 0
    gram: Any = 0
    cross: Any = 0
    for size in sizes:
        while count < BLOCKS and size - used > len(ring.blocks[(first + count) % BLOCKS]) / 2:
            block = (first + count) % BLOCKS
            gram, cross = gram + of_block(block)[0], cross + of_block(block)[1]
            count, used = count + 1, used + len(ring.blocks[block])
        if size == used:
            yield gram, cross
        else:
            join = np.add if size > used else np.subtract
            rest = of_rows(order[min(size, used) : max(size, used)])
            yield join(gram, rest[0]), join(cross, rest[1])


def _solved(gram: Array, cross: Array, ridge: float, gains: FloatArray) -> Array:
    """A gain on a column is the same as a ridge divided by its square."""
    shifted = gram.copy(order="F")
    shifted[np.diag_indices(len(gram))] += ridge / np.maximum(gains**2, 1e-30 * ridge)
    posv = get_lapack_funcs("posv", (shifted,))
    return np.asarray(posv(shifted, cross, lower=True, overwrite_a=True)[1])
