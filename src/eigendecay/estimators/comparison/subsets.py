"""The training subsets on which a curve is observed.

Rows are shuffled into a ring of blocks, and each repeat takes rows from the start of another block.
So each subset is a uniform draw, the repeats overlap as little as they can, and the products within
a block serve them all.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from eigendecay.arrays import IntArray

BLOCKS = 8


class Ring(NamedTuple):
    """Row numbers in ``blocks``, and the ``sizes`` to fit from the start of each block in turn."""

    blocks: list[IntArray]
    sizes: list[IntArray]

    def rows(self, first: int, count: int) -> IntArray:
        return np.concatenate(self.blocks[first:] + self.blocks[:first])[:count]


def rings(rows: int, sizes: IntArray, repeats: int, seed: int) -> Iterator[Ring]:
    """Enough rings for the ``repeats``. The subset of all the rows is fitted only in the first."""
    rng, proper = np.random.default_rng(seed), sizes[sizes < rows]
    wanted = [sizes] + [proper] * (repeats - 1 if len(proper) else 0)
    for start in range(0, len(wanted), BLOCKS):
        yield Ring(np.array_split(rng.permutation(rows), BLOCKS), wanted[start : start + BLOCKS])
