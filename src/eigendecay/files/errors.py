"""Errors that name the user's file."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

TOO_LARGE = ": save it as .npy, which is read in parts"


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Start the message of any ValueError with ``path``, and keep it to one line."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {' '.join(str(error).splitlines())}") from error


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Wrap a library's parser, which can raise nearly anything on damaged bytes."""
    try:
        yield
    except (MemoryError, ImportError, PermissionError):
        raise
    except Exception as error:
        raise ValueError(f"cut off, damaged or not {kind} ({str(error)[:200]})") from error


def some(values: Iterable[object], most: int = 6) -> str:
    """The first few ``values``, quoted, for a message."""
    texts = [repr(str(value)) for value in values]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most} more" if texts[most:] else "")
