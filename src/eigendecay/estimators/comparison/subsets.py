"""The training subsets on which a curve is observed.

Rows are shuffled into a ring of blocks, and each repeat takes rows from the start of another block.
So each subset is a uniform draw, the repeats overlap as little as they can, and the products within
a block serve them all.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from eigendecay.arrays import IntArray

BLOCKS = 8
# Small subsets differ most. Up to this size, each quarter of the test rows gets its own.
SMALL, TEST_PARTS = 64, 4


class Ring(NamedTuple):
    """Row numbers in ``blocks``, and the ``sizes`` to fit from the start of each block in turn.

    The fits are scored on the ``test`` rows, and count for the repeats from ``first_repeat`` on.
    """

    blocks: list[IntArray]
    sizes: list[IntArray]
    test: slice
    first_repeat: int

    def rows(self, first: int, count: int | None = None) -> IntArray:
        return np.concatenate(self.blocks[first:] + self.blocks[:first])[:count]


def rings(rows: int, tested: int, sizes: IntArray, repeats: int, seed: int) -> Iterator[Ring]:
    """Rings that score each size on each test row once a repeat.

    The subset of all the rows is the same every time, and only the first repeat has it.
    """
    rng, small = np.random.default_rng(seed), sizes <= min(SMALL, rows // BLOCKS)
    parts = pairwise(np.linspace(0, tested, TEST_PARTS + 1).astype(int))
    for chosen, test in [(sizes[~small], (0, tested)), *((sizes[small], part) for part in parts)]:
        wanted = list(filter(len, [chosen] + [chosen[chosen < rows]] * (repeats - 1)))
        for first in range(0, len(wanted), BLOCKS):
            blocks = np.array_split(rng.permutation(rows), BLOCKS)
            yield Ring(blocks, wanted[first : first + BLOCKS], slice(*test), first)
