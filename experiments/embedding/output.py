"""The ``.npz`` that ``embed`` writes, and the parts that it is joined from."""

import json
import re
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from eigendecay.arrays import Array
from eigendecay.experiments.runtime.locks import exclusive
from eigendecay.files.atomic import atomic
from eigendecay.files.encoder_record import FORMAT_VERSION, Record, read_stamp

_PART = re.compile(r"[0-9a-f]{24}\.npy")


class Output:
    """The file ``path`` for one ``job``, a digest of its inputs. Parts go in ``PATH.partial``."""

    def __init__(self, path: Path, job: str, encoder: Record, overwrite: bool) -> None:
        self.path, self.overwrite = path, overwrite
        self.scratch = path.with_name(f"{path.name}.partial")
        self.stamp = {"format_version": FORMAT_VERSION, "job": job, "encoder": encoder}

    def finished_shape(self) -> tuple[int, int] | None:
        """The shape of ``X`` if the file holds this very job. Any other is not to be lost."""
        if self.path.is_dir():
            raise ValueError(f"{self.path} is a folder: choose another name")
        if self.path.exists() and read_stamp(self.path).get("job") == self.stamp["job"]:
            with zipfile.ZipFile(self.path) as archive, archive.open("X.npy") as member:
                np.lib.format.read_magic(member)
                rows, dim = np.lib.format.read_array_header_1_0(member)[0]
            return rows, dim
        if self.path.exists() and not self.overwrite:
            raise ValueError(
                f"{self.path} holds something else: choose another name, or pass --overwrite"
            )
        return None

    @contextmanager
    def working(self) -> Iterator[None]:
        """Keep other jobs out of the parts' folder, and clear it if the block succeeds."""
        lock = self.scratch / "lock"
        with exclusive(lock, self.path):
            yield
            for entry in list(self.scratch.iterdir()):
                if _PART.search(entry.name):  # That also finds what a kill left of one.
                    shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        with suppress(OSError):  # Whatever else the user keeps there stays.
            lock.unlink(missing_ok=True)
            self.scratch.rmdir()

    def tidy(self) -> None:
        """Give a finished file today's record, and remove any parts that a kill left beside it."""
        if read_stamp(self.path) != self.stamp:
            with atomic(self.path) as file:
                shutil.copyfile(self.path, file)
                with zipfile.ZipFile(file, "a") as archive:
                    archive.comment = json.dumps(self.stamp).encode()
        if self.scratch.is_dir():
            with suppress(ValueError, OSError), self.working():  # Another job may be using them.
                pass

    def join(self, parts: list[Path], order: Array, columns: dict[str, Array]) -> tuple[int, int]:
        """Write the parts' rows in ``order`` as ``X``, a few at a time, and return its shape."""
        self.finished_shape()  # A file may have appeared there since the job began.
        step, dim = np.load(parts[0], mmap_mode="r").shape  # Only the last part is shorter.
        shape = len(order), dim
        with atomic(self.path) as file, zipfile.ZipFile(file, "w") as archive:
            archive.comment = json.dumps(self.stamp).encode()
            for name, cells in columns.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, cells, allow_pickle=False)
            with archive.open("X.npy", "w", force_zip64=True) as member:
                header = {"descr": np.dtype("f4").str, "fortran_order": False, "shape": shape}
                np.lib.format.write_array_header_1_0(member, header)
                for rows in np.array_split(order, len(order) // 2048 + 1):
                    X, (part, row) = np.empty((len(rows), dim), "f4"), np.divmod(rows, step)
                    for index in np.unique(part):
                        X[part == index] = np.load(parts[index], mmap_mode="r")[row[part == index]]
                    member.write(X.tobytes())
        return shape
