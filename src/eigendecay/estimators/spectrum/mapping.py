"""Linear maps on any number of rows, computed a block at a time."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from numpy.typing import DTypeLike

from eigendecay.arrays import Array, FloatArray, finite, row_blocks
from eigendecay.estimators.spectrum.rounding import fits_single
from eigendecay.estimators.threads import threads_for_blocks

# float32 products serve if, on a few rows, their error is under this share of the outputs' spread.
TOLERANCE, TRIAL_ROWS = 2e-6, 8
# The trial costs more than it saves on fewer rows, or on fewer numbers and multiplications.
LEAST_ROWS, LEAST_SIZE, LEAST_PRODUCTS = 100, 2**18, 2**22


def mapped(
    rows: Array,
    factors: Sequence[FloatArray],
    centre: FloatArray | None = None,
    dtype: DTypeLike = np.float64,
) -> Array:
    """``rows - centre`` times each of ``factors`` in turn, computed in float64.

    A NaN or infinity is an error.
    """
    out = np.empty((len(rows), factors[-1].shape[1]), dtype)
    blocks = _blocks(rows, factors, 2**16)
    with threads_for_blocks(rows, blocks, factors[0].shape[1]), np.errstate(invalid="ignore"):
        for block in blocks:
            part = rows[block].astype(np.float64, copy=centre is not None)
            if centre is not None:
                part -= centre
            out[block] = reduce(np.matmul, factors, part)
            if not (factors[0].size and np.isfinite(out[block]).all()):
                finite("X", rows[block], block.start)
    return out


@np.errstate(all="ignore")
def mapped_in_single(
    rows: Array, factors: Sequence[FloatArray], centre: FloatArray | None = None
) -> Array | None:
    """As ``mapped``, in float32 and half the time, or None unless a trial shows that to be enough.

    A NaN or infinity, among the rows or on the way, also gives None.
    """
    products = len(rows) * sum(factor.size for factor in factors)
    small = len(rows) < LEAST_ROWS or (rows.size < LEAST_SIZE and products < LEAST_PRODUCTS)
    if small or not fits_single(rows):
        return None
    *first, last = (factor.astype(np.float32) for factor in factors)
    if centre is not None:
        near = centre.astype(np.float32)
        rest = reduce(np.matmul, (*first, last), (centre - near).astype(np.float32))

    def apply(part: Array, out: Array | None = None) -> Array:
        part = part.astype(np.float32, copy=False) if centre is None else part - near
        found = np.matmul(reduce(np.matmul, first, part), last, out=out)
        return found if centre is None else np.subtract(found, rest, out=found)

    trial = rows[:: len(rows) // TRIAL_ROWS]
    if not np.isfinite(trial).all():
        return None
    exact = mapped(trial, factors, centre)
    steps = np.sort(np.abs(exact[1:] - exact[:-1]).sum(axis=1))
    if not np.abs(apply(trial) - exact).sum() / len(trial) < TOLERANCE * steps[len(steps) // 2]:
        return None
    out = np.empty((len(rows), last.shape[1]), np.float32)
    as_given = centre is None and rows.dtype == np.float32  # Then no copy has to fit the cache.
    blocks = _blocks(rows, factors, 2**23 if as_given else 2**17)
    with threads_for_blocks(rows, blocks, factors[0].shape[1]):
        for block in blocks:
            if not np.isfinite(apply(rows[block], out[block])).all():
                return None
    return out


def _blocks(rows: Array, factors: Sequence[Array], least: int) -> list[slice]:
    """Blocks stay in the cache, unless the map is so large that it must be read seldom."""
    return list(row_blocks(rows, min(max(4 * factors[0].size, least), 2**23)))
