"""Writing a file so that a crash never leaves half of it."""

import glob
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same name, which replaces ``path`` if the block succeeds.

    A symbolic link is written through, and a replaced file keeps its permissions. What a killed
    writer of ``path`` left behind is removed.
    """
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise OSError(f"{path} is not a regular file, and cannot be replaced")
    target.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".{target.name[:50]}.eigendecay-scratch-"
    for abandoned in list(target.parent.glob(glob.escape(prefix) + "[0-9a-f]" * 12)):
        with suppress(OSError), _held_then_removed(abandoned):  # A live writer holds its own.
            pass
    with _held_then_removed(target.with_name(prefix + secrets.token_hex(6))) as folder:
        folder.mkdir(0o700 if target.exists() else 0o777)
        yield (scratch := folder / path.name)
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        with suppress(OSError):  # The file may be new, or on a disk without permissions.
            shutil.copymode(target, scratch)
            if os.name == "posix":
                os.chown(scratch, -1, target.stat().st_gid)
                os.chown(scratch, target.stat().st_uid, -1)
        scratch.replace(target)


@contextmanager
def _held_then_removed(folder: Path) -> Iterator[Path]:
    """Hold the lock beside ``folder``, which the system frees if the process is killed."""
    from filelock import FileLock

    lock = Path(f"{folder}.lock")
    held = FileLock(lock).acquire(timeout=0)
    try:
        with held:
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        with suppress(OSError):
            lock.unlink()
