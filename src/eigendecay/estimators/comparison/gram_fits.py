"""Kernel ridge regression on a Gram matrix, before and after PMP on its spectrum."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg.blas import dgemm

from eigendecay.arrays import Array, FloatArray, IntArray
from eigendecay.estimators.comparison.subsets import Ring
from eigendecay.estimators.task.gram import decomposed
from eigendecay.estimators.task.sample import Sample
from eigendecay.sim.ridge_path import dual_weights
from eigendecay.theory.pmp import pmp_gains


@dataclass(frozen=True)
class GramFits:
    """``K`` has a row for each training row and then each test row, and a column for the former."""

    K: FloatArray
    Y: FloatArray
    clipped: bool

    def __len__(self) -> int:
        return 1

    def samples(self) -> Iterator[Sample]:
        yield Sample.of_gram(self.K[: len(self.Y)], self.Y)

    def scores(self, ring: Ring, ridges: Sequence[float], tops: Sequence[float]) -> Iterator[Array]:
        """As `FeatureFits.scores`, for the one curve."""
        (ridge,), test = ridges, self.K[len(self.Y) :][ring.test]
        for first, sizes in enumerate(ring.sizes):
            rows = ring.rows(first, sizes[-1])
            try:
                duals = dual_weights(self.K[np.ix_(rows, rows)].T, self.Y[rows], sizes, ridge)
            except ValueError:
                duals = np.array([self._singular(rows, size, ridge) for size in sizes])
            columns = duals.reshape(-1, len(rows)).T
            found = dgemm(1.0, columns, test.take(rows, axis=1).T, trans_a=True)
            yield found.T.reshape(len(test), len(sizes), -1)

    def _singular(self, rows: IntArray, size: int, ridge: float) -> FloatArray:
        """The duals of the minimum-norm fit, for a ridge that is lost in the rounding."""
        values, vectors = decomposed(self.K[np.ix_(rows[:size], rows[:size])])
        duals = (vectors / (values + ridge)) @ (vectors.T @ self.Y[rows[:size]])
        return np.pad(duals.T, [(0, 0), (0, len(rows) - size)])


def after_pmp(K: FloatArray, to_apart: FloatArray, betas: Sequence[float]) -> Iterator[FloatArray]:
    """``K`` with its spectrum reshaped by PMP at each exponent.

    ``to_apart`` is the kernel of the rows that fit PMP, and then of the rows of ``K``, against the
    former. They resolve one mode for every two rows. All smaller modes get the last one's gain.
    """
    count = to_apart.shape[1]
    values, vectors = decomposed(to_apart[:count])
    values, vectors, has_more = (
        values[: count // 2],
        vectors[:, : count // 2],
        len(values) > count // 2,
    )
    coordinates = to_apart[count:] @ (vectors / np.sqrt(values))
    for beta in betas:
        squares = pmp_gains(values, beta) ** 2
        rest = squares[-1] * has_more
        reshaped = (coordinates * (squares - rest)) @ coordinates[: K.shape[1]].T
        reshaped += rest * K
        yield reshaped
