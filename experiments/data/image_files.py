"""Finding the image files under a folder, each once."""

import os
import warnings
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from eigendecay.files.errors import some

SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".webp", ".avif", ".bmp", ".gif"),
    *(".tif", ".tiff", ".ppm", ".pgm", ".jp2", ".tga"),
    # Listed so that they are named as unreadable where Pillow lacks a plugin, and never left out.
    *(".heic", ".heif"),
)
_NOT_IMAGES = (".csv", ".tsv", ".txt", ".md", ".json", ".xml", ".xlsx", ".db", ".ini")
# Where operating systems and network drives keep thumbnails, deleted files and snapshots.
_SYSTEM_FOLDERS = {
    *("__macosx", "network trash folder", "temporary items", "lost+found", "__pycache__"),
    *("$recycle.bin", "recycler", "system volume information", "_vti_cnf", "~snapshot"),
    *("@eadir", "@tmp", "@sharebin", "@sharesnap", "#recycle", "#snapshot"),
    *("@__thumb", "@recycle", "@recently-snapshot", "@transcode"),
}


def image_names(folder: Path) -> list[str]:
    """The sorted relative names of the images under ``folder``. Warnings name what is left out."""
    repeats: list[str] = []
    files = sorted(_files(folder, repeats))
    if not (names := list(filter(_is_image, files))):
        raise ValueError(f"{folder} holds no images (such as .jpg or .png files)")
    others = [name for name in files if not name.lower().endswith(SUFFIXES + _NOT_IMAGES)]
    reasons = {"no image suffix": others, "a link to a folder above, or to one read once": repeats}
    for reason, left_out in reasons.items():
        if left_out:
            warnings.warn(f"{folder}: left out {some(left_out, 3)}: {reason}", stacklevel=2)
    return names


def image_paths(folder: Path) -> Iterator[Path]:
    """The images under ``folder``, as they are found."""
    return (folder / name for name in _files(folder, []) if _is_image(name))


def subfolders(folder: Path) -> list[str]:
    """The sorted names of those that hold images."""
    found = (path for path in folder.resolve().iterdir() if _visible(path.name) and path.is_dir())
    return sorted(path.name for path in found if not _leads_up(path) and any(image_paths(path)))


def _files(folder: Path, repeats: list[str]) -> Iterator[str]:
    """Relative names. Links to folders wait their turn, so a folder goes by its own name.

    Those that lead to nothing new are added to ``repeats``.
    """
    root = folder.resolve()
    seen: set[Path] = set()
    waiting = deque([(root, "")])
    while waiting:
        here, prefix = waiting.popleft()
        if (real := here.resolve()) in seen or (here.is_symlink() and _leads_up(here)):
            repeats.append(prefix)
            continue
        seen.add(real)
        with os.scandir(here) as entries:
            visible = [entry for entry in entries if _visible(entry.name)]
        for entry in sorted(visible, key=lambda entry: entry.name):
            if not (Path(entry).is_dir() if entry.is_symlink() else entry.is_dir()):
                yield prefix + entry.name
            elif entry.is_symlink():
                waiting.append((Path(entry), f"{prefix}{entry.name}/"))
            else:
                waiting.appendleft((Path(entry), f"{prefix}{entry.name}/"))


def _leads_up(path: Path) -> bool:
    """Whether ``path`` is a link to a folder that it is inside."""
    target = path.resolve()
    return any(parent.resolve().is_relative_to(target) for parent in path.parents)


def _visible(name: str) -> bool:
    return not name.startswith(".") and name.casefold() not in _SYSTEM_FOLDERS


def _is_image(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)
