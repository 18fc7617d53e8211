"""Rows so far from the rest that they would pass for the features' spectrum.

A row's distance is the sum over columns of its absolute deviation from the median, each in units
of that column's range. Medians and ranges ignore the outer 3% of the rows, so the outliers cannot
hide each other. The limit on the distance follows the tail of the other rows: the heavier that
is, the further out a row must lie.
"""

import warnings
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from eigendecay.arrays import Array, IntArray, row_blocks
from eigendecay.files.errors import some

TRIM = 0.03
SAMPLE_ROWS = 1000
LEAST_ROWS = 50
# The limit is where a power-law tail would leave this many rows beyond it. It is at least twice,
# and at most WIDEST times, the distance that the trimmed share of the rows exceed.
EXPECTED_BEYOND = 0.01
WIDEST = 100


class OutlierWarning(UserWarning):
    """Some ``rows`` of the argument ``name``, counted from 0, lie far from all the others."""

    def __init__(self, name: str, rows: IntArray) -> None:
        super().__init__(name, rows)
        self.name, self.rows = name, rows

    def __str__(self) -> str:
        return describe(self.name, self.rows, "counted from 0")


def describe(source: object, rows: Array, how: str) -> str:
    """A sentence on the outliers among the rows of ``source``, which are named in this way."""
    count = "1 row" if len(rows) == 1 else f"{len(rows):,} rows"
    return (
        f"{source} has {count} far from all the others, perhaps corrupt, and so left out of its "
        f"spectrum ({how}): {some(rows, 10)}"
    )


def report(name: str, rows: IntArray) -> None:
    if len(rows):
        warnings.warn(OutlierWarning(name, rows), stacklevel=3)


@dataclass(frozen=True)
class Fence:
    """Rows are outliers if their distance from ``centre`` is over ``limit``.

    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> X[17] = -9999
    >>> Fence.around(X).outside(X)
    array([17])
    """

    centre: Array
    weights: Array
    limit: float

    @classmethod
    def around(cls, rows: Array) -> Self:
        """Too few rows cannot tell an outlier from a tail, and get no limit."""
        dtype, count = np.result_type(rows.dtype, np.float32), len(rows)
        if count < LEAST_ROWS:
            return cls(np.zeros(rows.shape[1], dtype), np.zeros(rows.shape[1], dtype), np.inf)
        if count > SAMPLE_ROWS:
            rows = rows[np.sort(np.random.default_rng(0).choice(count, SAMPLE_ROWS, replace=False))]
        sample, cut = rows.astype(dtype, copy=False), int(TRIM * len(rows))
        columns = np.empty(sample.shape[::-1], dtype)
        for start in range(0, len(sample), 32):  # In one go, most reads would miss the cache.
            columns[:, start : start + 32] = sample[start : start + 32].T
        columns.sort()
        with np.errstate(all="ignore"):
            fence = cls(columns[:, len(rows) // 2].copy(), _weights(columns, cut), np.inf)
            distances = np.sort(fence.distances(sample))
            edge, body = distances[[-1 - cut, -1 - int(10 * TRIM * len(rows))]]
            tail = (edge / body) ** np.log10(TRIM * count / EXPECTED_BEYOND)
            limit = edge * np.clip(tail, 2 + 200 / count, WIDEST)
        return replace(fence, limit=float(limit)) if limit > 0 else fence

    def distances(self, rows: Array) -> Array:
        found = np.empty(len(rows))
        with np.errstate(all="ignore"):
            for block in row_blocks(rows, 2**16):
                gaps = rows[block] - self.centre
                found[block] = np.abs(gaps, out=gaps) @ self.weights
        return found

    def outside(self, rows: Array, gaps: Array | None = None) -> IntArray:
        """The outliers' row numbers. NaN and infinity are left in, for the caller to refuse.

        ``gaps`` is ``rows - centre``, if the caller has it.
        """
        distances = self.distances(rows) if gaps is None else np.abs(gaps) @ self.weights
        (far,) = (distances > self.limit).nonzero()
        return far[np.isfinite(rows[far]).all(axis=1)] if len(far) else far

    def admitting(self, rows: Array, labels: IntArray) -> Self:
        """Widened for any class that lies outside, as two or more of its rows must show."""
        distances, counts = self.distances(rows), np.bincount(labels)
        middles = np.cumsum(counts) - counts + (counts - 1) // 2
        farthest = distances[np.lexsort((distances, labels))][middles[counts > 1]].max(initial=0)
        wider = 1.5 * float(farthest)
        return replace(self, limit=wider) if wider > self.limit else self

    def pulled_in(self, rows: Array) -> Array:
        """``rows``, with any outside moved straight towards the centre, to half the limit."""
        distances = self.distances(rows)
        if not (far := distances > self.limit).any():
            return rows
        moved = rows.astype(self.centre.dtype)
        shrink = self.limit / 2 / distances[far, None]
        moved[far] = self.centre + (moved[far] - self.centre) * shrink
        return moved


def _weights(columns: Array, cut: int) -> Array:
    """About one over each sorted column's range, less ``cut`` values at either end."""
    outer, inner = (columns[:, -1 - k] - columns[:, k] for k in (cut, 2 * cut))
    if not (active := inner > 0).any():
        return np.ones_like(inner)
    # A column that is rarely active, or nearly constant, must not decide for all the others.
    weights = np.where(active, inner / outer / outer, 0)
    return np.asarray(np.minimum(weights, 3 * np.median(weights[active])))
