"""Reading batches of images in threads, ahead of their use."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import torch
from torch import Tensor

from eigendecay.arrays import Array

_AHEAD = 2


def map_ahead[T, R](read: Callable[[T], R], batches: Iterable[Iterable[T]]) -> Iterator[list[R]]:
    """Each batch's ``read(item)``. Threads work two batches ahead."""
    pool = ThreadPoolExecutor(max(torch.get_num_threads(), 4))
    pending: deque[list[Future[R]]] = deque()
    try:
        for batch in batches:
            pending.append([pool.submit(read, item) for item in batch])
            if len(pending) > _AHEAD:
                yield [job.result() for job in pending.popleft()]
        while pending:
            yield [job.result() for job in pending.popleft()]
    finally:
        pool.shutdown(cancel_futures=True)


def read_ahead[T](read: Callable[[T], Array], batches: Iterable[Iterable[T]]) -> Iterator[Tensor]:
    """``map_ahead`` for pixels: each batch is stacked, with channels first."""
    for batch in map_ahead(read, batches):
        yield torch.from_numpy(np.stack(batch)).movedim(-1, -3)
