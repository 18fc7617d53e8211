"""Linear maps on any number of rows, computed in float64 a block at a time."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from numpy.typing import DTypeLike

from eigendecay.arrays import Array, FloatArray, finite, row_blocks


def mapped(
    rows: Array,
    factors: Sequence[FloatArray],
    centre: FloatArray | None = None,
    dtype: DTypeLike = np.float64,
) -> Array:
    """``rows - centre`` times each of ``factors`` in turn. A NaN or infinity is an error."""
    out = np.empty((len(rows), factors[-1].shape[1]), dtype)
    # Blocks stay in the cache, unless the map is so large that it must be read seldom.
    for block in row_blocks(rows, min(max(4 * factors[0].size, 2**16), 2**23)):
        part = finite("X", rows[block].astype(np.float64), block.start)
        if centre is not None:
            part -= centre
        out[block] = reduce(np.matmul, factors, part)
    return out
