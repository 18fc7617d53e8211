"""First and second moments in float64, gathered in one pass and mergeable across shards."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import Array, FloatArray, column_names, finite, matrix, row_blocks

MAX_FEATURES = 16_384
CACHE_ELEMENTS = 2**16
# Stored bits of the fraction in bfloat16, float16 and float32.
NARROW_FORMATS = (7, 10, 23)


@dataclass(frozen=True)
class Moments:
    """The row count, mean and centred scatter ``sum((x - mean) (x - mean)')`` of some features.

    ``bits`` is the longest binary fraction among the values, and ``whole`` says that all are
    integers. Together they tell how finely the values were rounded.
    """

    count: int
    mean: FloatArray
    scatter: FloatArray
    bits: int
    whole: bool
    columns: tuple[str, ...] | None = None

    @classmethod
    def of(cls, X: ArrayLike) -> Self:
        """The moments of ``X`` (rows, features), read in blocks, so a memory map stays on disk."""
        rows = matrix("X", X)
        if rows.shape[1] > MAX_FEATURES:
            raise ValueError(
                f"X has {rows.shape[1]} features and the limit is {MAX_FEATURES}; is it transposed?"
            )
        blocks = list(row_blocks(rows))
        buffer = np.empty(rows[blocks[0]].shape)
        total = reduce(cls.__add__, (cls._of_block(rows[b], b.start, buffer) for b in blocks))
        return replace(total, columns=column_names(X))

    @classmethod
    def _of_block(cls, rows: Array, first_row: int, buffer: FloatArray) -> Self:
        block, origin = buffer[: len(rows)], rows[0].astype(np.float64)
        used, whole, total = 1 << 52, True, np.zeros(len(origin))
        with np.errstate(invalid="ignore", over="ignore"):
            for chunk in row_blocks(rows, CACHE_ELEMENTS):
                part = block[chunk]
                part[:] = rows[chunk]
                used |= int(np.bitwise_or.reduce(part.view(np.uint64), axis=None))
                whole = whole and np.array_equal(part, np.rint(part))
                part -= origin  # Measuring from the first row makes a constant column exactly zero.
                total += part.sum(axis=0)
            shift = total / len(block)
            block -= shift
            scatter = block.T @ block
        if not np.isfinite(scatter.diagonal()).all():
            finite("X", rows, first_row)
            raise ValueError("X has values so large that their squares overflow")
        bits = 53 - (used & -used).bit_length()
        return cls(len(block), origin + shift, scatter, bits, whole)

    def __add__(self, other: Self) -> Self:
        if len(other.mean) != len(self.mean):
            raise ValueError(f"cannot merge {len(self.mean)} features with {len(other.mean)}")
        self.check_columns(other.columns)
        count = self.count + other.count
        gap = other.mean - self.mean
        between = gap * np.sqrt(self.count * other.count / count)
        scatter = np.outer(between, between)
        scatter += self.scatter
        scatter += other.scatter
        mean = self.mean + gap * (other.count / count)
        bits, whole = max(self.bits, other.bits), self.whole and other.whole
        return type(self)(count, mean, scatter, bits, whole, self.columns or other.columns)

    def check_columns(self, columns: tuple[str, ...] | None) -> None:
        if self.columns and columns and self.columns != columns:
            raise ValueError("the data frames must have the same columns, in the same order")

    @property
    def covariance(self) -> FloatArray:
        """The scatter over the row count, as He & Ozay define it."""
        return self.scatter / self.count

    @property
    def epsilon(self) -> float:
        """The relative spacing of the format that the values were rounded to.

        It is read from the values, so float16 features that were widened still count as float16.
        Integers count as exact.
        """
        return 2.0 ** -(self.bits if self.bits in NARROW_FORMATS and not self.whole else 52)
