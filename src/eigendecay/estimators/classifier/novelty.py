"""How unlike every class a row is.

Each class keeps the few leading directions of its labelled rows, at most one for two rows. A row
is familiar to the extent that it lies along one class's directions. Those ignore a row's length,
so rows that are far longer or shorter than the pool's are caught separately.
"""

from dataclasses import dataclass

import numpy as np

from eigendecay.arrays import Array, FloatArray, finite, row_blocks
from eigendecay.estimators import constants
from eigendecay.estimators.classifier.examples import Examples
from eigendecay.estimators.classifier.neighbours import unit
from eigendecay.estimators.classifier.pool import Pool
from eigendecay.estimators.classifier.problem import Problem
from eigendecay.estimators.spectrum.outliers import SAMPLE_ROWS, TRIM
from eigendecay.estimators.threads import threads_for_blocks

MOST_ROWS = 200
MARGIN = 1.5


@dataclass(frozen=True)
class Novelty:
    """``directions`` (classes, rank, features) act on rows standardised by ``mean``, ``scaling``.

    ``limits`` are the least usual length of a raw row, and the greatest of a standardised one.
    """

    mean: FloatArray
    scaling: FloatArray
    directions: Array
    limits: FloatArray

    @classmethod
    def of(cls, problem: Problem, given: Examples) -> "Novelty":
        rows, spectrum = problem.standardised, problem.spectrum
        if problem.surroundings is not None:
            near = problem.surroundings @ problem.axes.T
            rows = (1 - constants.NOVELTY_PULL) * rows + constants.NOVELTY_PULL * near
        members = [np.flatnonzero(problem.labels == label) for label in range(problem.classes)]
        found = [_directions(unit(rows[own[:: -(-len(own) // MOST_ROWS)]])) for own in members]
        directions = np.zeros((len(found), max(map(len, found)), rows.shape[1]), np.float32)
        for padded, own in zip(directions, found, strict=True):
            padded[: len(own)] = own

        sample = given.pool.sample(SAMPLE_ROWS) if isinstance(given.pool, Pool) else given.X
        low, middle = np.quantile(_lengths(sample), [TRIM, 0.5])
        shortest = low * (low / middle) ** 3 / MARGIN if low else 0.0
        spread = _lengths((sample - spectrum.mean) * spectrum.scaling)
        middle, high = np.quantile(spread, [0.5, 1 - TRIM])
        labelled = _lengths(problem.standardised)
        farthest_class = max(np.median(labelled[own]) for own in members)
        longest = MARGIN * max(2 * high - middle, farthest_class)
        return cls(spectrum.mean, spectrum.scaling, directions, np.array([shortest, longest]))

    def __call__(self, rows: Array) -> FloatArray:
        scores = np.empty(len(rows))
        blocks = list(row_blocks(rows, min(max(self.directions.size, 2**16), 2**22)))
        with threads_for_blocks(rows, blocks, self.directions.size // rows.shape[1]):
            for block in blocks:
                scores[block] = self._scores(rows[block], block.start)
        return scores

    @np.errstate(all="ignore")
    def _scores(self, given: Array, first_row: int) -> FloatArray:
        rows, (classes, rank, width) = given.astype(np.float64), self.directions.shape
        if not np.isfinite(raw := _lengths(rows)).all():
            finite("X", given, first_row)
        rows -= self.mean
        rows *= self.scaling
        lengths, units = _lengths(rows), np.empty(rows.shape, np.float32)
        np.multiply(rows, 1 / np.where(lengths > 0, lengths, 1)[:, None], out=units)
        along = (units @ self.directions.reshape(-1, width).T).reshape(len(rows), classes, rank)
        along[:, :, 0] = along[:, :, 0].clip(0)  # Opposite a class is not near it.
        likeness = np.sqrt(np.einsum("ncr,ncr->nc", along, along).max(axis=1))
        shortest, longest = self.limits
        usual = np.fmin(raw / shortest, longest / lengths)
        return np.asarray(np.where(usual < 1, 2 - usual, 1 - likeness))


def _directions(rows: Array) -> Array:
    """The leading singular vectors of a class's unit ``rows``, shorter where they explain less."""
    rank = min(constants.NOVELTY_RANK, -(-len(rows) // 2))
    squares, mixes = np.linalg.eigh(rows @ rows.T)
    squares, mixes = squares[::-1][:rank], mixes[:, ::-1][:, :rank]
    mixes = mixes * np.where(mixes.sum(axis=0) < 0, -1, 1)
    floor = constants.NOVELTY_RIDGE * np.sqrt(len(rows))
    return np.asarray((mixes / np.sqrt(squares + floor)).T @ rows)


def _lengths(rows: Array) -> FloatArray:
    return np.asarray(np.sqrt(np.vecdot(rows, rows, dtype=np.float64)))
