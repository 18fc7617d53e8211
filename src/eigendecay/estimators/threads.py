"""One thread for many small products.

On an idle machine more threads gain little there. When another process wants a core, each product
waits for its slowest thread, and the whole takes several times as long as on one.
"""

import sys
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

from eigendecay.arrays import Array

# Threads pay from this many rows and features, or from this many rows x features x outputs.
LARGE_SIDE = 1000
LARGE_PRODUCT = 5e7


def threads_for(rows: Array, outputs: int = 1) -> AbstractContextManager[Any]:
    """A context for decomposing or fitting ``rows``. If they are small, BLAS gets one thread."""
    if min(rows.shape) >= LARGE_SIDE or rows.size * outputs >= LARGE_PRODUCT:
        return nullcontext()
    return _libraries("scipy.linalg" in sys.modules).limit(limits=1)  # type: ignore[no-any-return]


@cache
def _libraries(with_scipy: bool) -> Any:
    """Finding them takes as long as a small fit, so it is repeated only when scipy adds its own."""
    return ThreadpoolController().select(user_api="blas")
