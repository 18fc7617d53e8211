"""Where a command writes, and what it may replace there.

A command names all its outputs to ``claim`` before it starts work, each with the test that tells
an earlier output from a user's file.
"""

import hashlib
import os
import stat
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eigendecay.cli.output import note

if TYPE_CHECKING:
    from matplotlib.figure import Figure

IsOurs = Callable[[Path], bool]


class Format(StrEnum):
    png = "png"
    pdf = "pdf"
    svg = "svg"


PNG, PNG_AND_PDF = [Format.png], [Format.png, Format.pdf]
Formats = Annotated[
    list[Format],
    typer.Option(
        "--format",
        metavar="NAME",
        case_sensitive=False,
        help="Write figures as png, pdf or svg. Repeatable.",
    ),
]
FigureFolder = Annotated[Path, typer.Option(metavar="FOLDER", help="Where the figures go.")]
Overwrite = Annotated[
    bool,
    typer.Option(
        "--overwrite",
        help="Replace files that are not earlier outputs, or were edited since. Never an input.",
    ),
]


def file_at(given: str, name: str) -> Path:
    """``given``, or the file ``name`` in it if it is a folder, ends in a slash or has no suffix."""
    path = Path(given)
    is_folder = path.is_dir() or given.endswith(("/", os.sep)) or not (path.suffix or path.exists())
    return path / name if is_folder else path


def claim(outputs: Mapping[Path, IsOurs], inputs: Iterable[Path | None], overwrite: bool) -> None:
    """Refuse to go on unless every output can be written, and nothing of the user's is lost."""
    sources = [path for path in inputs if path and path.exists()]
    for path, is_ours in outputs.items():
        target = Path(os.path.realpath(path))
        folder = next(parent for parent in target.parents if parent.exists())
        if not folder.is_dir():
            raise ValueError(f"{folder} is a file, not a folder: choose another --out")
        if not os.access(folder, os.W_OK):
            raise ValueError(f"{folder} cannot be written to: choose another --out")
        if not target.exists():
            continue
        if not target.is_file():
            raise ValueError(f"{path} is not a regular file: choose another --out")
        is_shard = any(map(folder.samefile, sources)) and not is_ours(path)
        if is_shard or any(map(target.samefile, sources)):
            raise ValueError(f"{path} is an input and would be overwritten: choose another --out")
        if not overwrite and (objection := _objection(path, is_ours)):
            raise ValueError(f"{path} {objection}: choose another --out, or pass --overwrite")


def _objection(path: Path, is_ours: IsOurs) -> str | None:
    found = path.stat()
    if not (found.st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        return "is read-only"
    if found.st_size and not is_ours(path):
        return "is not an unedited output of this command"
    return None


def cache_folder() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "eigendecay")
    return Path(os.environ.get("EIGENDECAY_CACHE") or usual).expanduser()


def _receipt(path: Path) -> Path:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return cache_folder() / "written" / digest


def keep_receipt(path: Path) -> None:
    """Note the digest of a table just written, since CSV has no place for a mark of its own."""
    # Without a home to keep receipts in, a table is replaced only by an identical one.
    with suppress(OSError, RuntimeError):
        receipt = _receipt(path)
        receipt.parent.mkdir(parents=True, exist_ok=True)
        receipt.touch()


def has_receipt(path: Path) -> bool:
    with suppress(OSError, RuntimeError):
        return _receipt(path).exists()
    return False


def is_figure(path: Path) -> bool:
    from eigendecay.paper_figs.seal import is_unedited

    return is_unedited(path)


def figure_files(folder: Path, name: str, formats: Sequence[Format]) -> dict[Path, IsOurs]:
    """One figure's outputs, for ``claim`` and then ``write_figure``."""
    return {folder / f"{name}.{suffix}": is_figure for suffix in formats}


def write_figure(figure: "Figure", paths: Iterable[Path]) -> None:
    from eigendecay.paper_figs.style import save

    for path in paths:
        note(f"wrote {save(figure, path)}")
