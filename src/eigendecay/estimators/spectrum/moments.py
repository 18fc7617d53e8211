"""First and second moments, gathered in blocks and mergeable across shards."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import (
    Array,
    FloatArray,
    IntArray,
    check_columns,
    column_names,
    feature_matrix,
    finite,
    row_blocks,
)
from eigendecay.estimators.spectrum.outliers import Fence
from eigendecay.estimators.spectrum.rounding import Rounding
from eigendecay.estimators.spectrum.single_precision import CACHE_ELEMENTS, single_scatter

# Up to this many rows per feature, the rows are cheaper to keep and decompose than their scatter.
WIDE = 0.75


@dataclass(frozen=True)
class Moments:
    """The row count, mean and centred scatter ``sum((x - mean) (x - mean)')`` of some features.

    Either ``scatter`` is kept or, while the rows are few, a ``root`` whose ``root' root`` it is.
    ``bits`` is the longest binary fraction among the values, and ``whole`` says that all are
    integers. Together they tell how finely the values were rounded. ``outliers`` numbers the rows
    that were left out, which ``count`` does not include.
    """

    count: int
    mean: FloatArray
    scatter: FloatArray | None
    root: FloatArray
    bits: int
    whole: bool
    columns: tuple[str, ...] | None = None
    outliers: IntArray = field(default_factory=lambda: np.arange(0))

    @classmethod
    def of(cls, X: ArrayLike, name: str = "X", fence: Fence | None = None) -> Self:
        """The moments of the rows inside ``fence``, read in blocks: a memory map stays on disk."""
        rows = feature_matrix(name, X)
        if (found := single_scatter(rows, fence)) is None:
            return replace(cls._in_double(rows, name, fence), columns=column_names(X))
        mean, scatter, rounding, outliers = found
        count, root = len(rows) - len(outliers), np.empty((0, len(mean)))
        bits, whole = rounding.bits, rounding.whole
        return cls(count, mean, scatter, root, bits, whole, column_names(X), outliers)

    @classmethod
    def _in_double(cls, rows: Array, name: str, fence: Fence | None) -> Self:
        # Eight rows per feature make merging cheap, and keep narrow blocks in the cache.
        blocks = list(row_blocks(rows, min(max(8 * rows.shape[1] ** 2, 2**19), 2**25)))
        buffer, outliers = np.empty(rows[blocks[0]].shape), [np.arange(0)]

        def parts() -> Iterator[Self]:
            for block in blocks:
                kept = rows[block]
                if fence and len(far := fence.outside(kept)):
                    outliers.append(block.start + far)
                    kept = np.delete(kept, far, axis=0)
                if len(kept):
                    part = cls._of_block(kept, buffer)
                    if not np.isfinite(part.variance).all():
                        finite(name, rows[block], block.start)
                        raise ValueError(f"{name} has values so large that their squares overflow")
                    yield part

        total: Self = reduce(cls.__add__, parts())
        return replace(total, outliers=np.concatenate(outliers))

    @classmethod
    def _of_block(cls, rows: Array, buffer: FloatArray) -> Self:
        block, origin = buffer[: len(rows)], rows[0].astype(np.float64)
        rounding, total = Rounding(), np.zeros(len(origin))
        with np.errstate(invalid="ignore", over="ignore"):
            for chunk in row_blocks(rows, CACHE_ELEMENTS):
                part = block[chunk]
                part[:] = rows[chunk]
                rounding.see(rows[chunk])
                part -= origin  # Measuring from the first row makes a constant column exactly zero.
                total += part.sum(axis=0)
            shift = total / len(block)
            block -= shift
            return cls(len(block), origin + shift, *_gathered(block), rounding.bits, rounding.whole)

    def __add__(self, other: Self) -> Self:
        if len(other.mean) != len(self.mean):
            raise ValueError(f"cannot merge {len(self.mean)} features with {len(other.mean)}")
        check_columns(self.columns, other.columns)
        count = self.count + other.count
        gap = other.mean - self.mean
        between = gap * np.sqrt(self.count * other.count / count)
        parts = _gathered(np.vstack([self.root, other.root, between]), self.scatter, other.scatter)
        mean = self.mean + gap * (other.count / count)
        bits, whole = max(self.bits, other.bits), self.whole and other.whole
        outliers = np.append(self.outliers, other.outliers + self.count + len(self.outliers))
        return type(self)(count, mean, *parts, bits, whole, self.columns or other.columns, outliers)

    @cached_property
    def variance(self) -> FloatArray:
        """Each column's, over the row count, as He & Ozay define it."""
        if self.scatter is None:
            return np.asarray(np.einsum("ij,ij->j", self.root, self.root) / self.count)
        return self.scatter.diagonal() / self.count

    @property
    def epsilon(self) -> float:
        """The relative spacing of the format that the values were rounded to."""
        return Rounding(self.bits, self.whole).epsilon


def _gathered(
    root: FloatArray, *scatters: FloatArray | None
) -> tuple[FloatArray | None, FloatArray]:
    """``root' root`` plus the ``scatters``, as a scatter and a root of which one is empty."""
    present = [scatter for scatter in scatters if scatter is not None]
    if not present and len(root) <= WIDE * root.shape[1]:
        return None, root.copy()
    total = root.T @ root
    for scatter in present:
        total += scatter
    return total, root[:0].copy()
