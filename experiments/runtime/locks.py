"""Keeping two commands from writing to one place."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout


@contextmanager
def exclusive(lock: Path, guarded: Path) -> Iterator[None]:
    """Hold ``lock``, which the system frees if the process is killed."""
    lock.parent.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(lock).acquire(timeout=0)
    except Timeout:
        raise ValueError(f"another process is writing to {guarded}") from None
    with held:
        yield
