"""A file, or a folder of files that each hold some of the rows."""

from itertools import compress
from pathlib import Path

import numpy as np

from eigendecay.files.columns.roles import Roles, natural, stem
from eigendecay.files.errors import naming, some
from eigendecay.files.formats.suffixes import SUFFIXES, suffix_of
from eigendecay.files.labels.values import Columns


def shards_of(path: Path, other: Path | None = None) -> list[Path]:
    """The files to read, in natural order. ``other`` is a file that has another job."""
    with naming(path):
        if path.is_dir():
            return in_folder(path, other)
        if not path.is_file():
            raise ValueError("is not a regular file" if path.exists() else "no such file")
        if suffix_of(path) not in SUFFIXES:
            raise ValueError(f"cannot be read: save it as one of {', '.join(SUFFIXES)}")
        if not path.stat().st_size:
            raise ValueError("is empty")
        return [path]


def in_folder(folder: Path, other: Path | None) -> list[Path]:
    """The numbered files show the format, so that a README.txt beside them is left out."""
    paths = [p for p in folder.iterdir() if suffix_of(p) in SUFFIXES and p.name[0] not in "._~"]
    paths = [p for p in paths if other is None or p.resolve() != other.resolve()]
    formats = {suffix_of(p) for p in [p for p in paths if stem(p.stem) != p.stem] or paths}
    if not formats:
        raise ValueError("is a folder with no shards: `eigendecay embed` turns images to features")
    if len(formats) > 1:
        raise ValueError(f"has the formats {some(sorted(formats))}: keep only the shards in it")
    return sorted((p for p in paths if suffix_of(p) in formats), key=lambda p: natural(p.name))


def without_companions(paths: list[Path]) -> list[Path]:
    """Beside numbered shards of features, labels.npy, ids.npy or predictions.csv is no shard."""
    names = [path.name.partition(".")[0] for path in paths]
    if all(stem(name) == name for name in names):
        return paths
    is_shard = [stem(n) != n or (Roles().is_feature(n) and n != "predictions") for n in names]
    return list(compress(paths, is_shard))


def stacked(shards: list[Columns], sizes: list[int]) -> Columns:
    """The shards' columns end to end. One that a shard lacks is blank there."""
    blanks = [np.full(size, "") for size in sizes]
    return {
        name: np.concatenate([s.get(name, blank) for s, blank in zip(shards, blanks, strict=True)])
        for name in dict.fromkeys(name for shard in shards for name in shard)
    }
