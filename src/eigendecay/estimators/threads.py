"""One thread for many small products.

On an idle machine more threads gain little there. When another process wants a core, each product
waits for its slowest thread, and the whole takes several times as long as on one.
"""

import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import cache
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController

from eigendecay.arrays import Array

# Threads pay from this many rows and features, or from this many rows x features x outputs.
LARGE_SIDE = 1000
LARGE_PRODUCT = 5e7


class _OneThread:
    """BLAS has one limit for the process, so the first caller sets it and the last restores it."""

    def __init__(self) -> None:
        self.lock, self.callers, self.limit = Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self.lock:
            if not self.callers:
                self.limit.enter_context(_libraries("scipy.linalg" in sys.modules).limit(limits=1))
            self.callers += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.callers -= 1
            if not self.callers:
                self.limit.close()


_ONE_THREAD = _OneThread()


def threads_for(rows: Array, outputs: int = 1) -> AbstractContextManager[None]:
    """A context for decomposing or fitting ``rows``. If they are small, BLAS gets one thread."""
    large = min(rows.shape) >= LARGE_SIDE or rows.size * outputs >= LARGE_PRODUCT
    return nullcontext() if large else _ONE_THREAD


def threads_for_blocks(
    rows: Array, blocks: Sequence[slice], outputs: int
) -> AbstractContextManager[None]:
    """A context for multiplying each block in turn. A lone product is not worth the switch."""
    many_small = len(blocks) > 1 and rows[blocks[0]].size * outputs < LARGE_PRODUCT
    return _ONE_THREAD if many_small else nullcontext()


@cache
def _libraries(with_scipy: bool) -> Any:
    """Finding them takes as long as a small fit, so it is repeated only when scipy adds its own."""
    return ThreadpoolController().select(user_api="blas")
