"""Whether a path holds images, tables or neither. This loads no torch."""

from itertools import islice
from pathlib import Path

from eigendecay.experiments.data.image_files import image_paths
from eigendecay.files.errors import naming
from eigendecay.files.formats.arrays import outline_npz
from eigendecay.files.formats.suffixes import ARRAYS, PARQUET, SUFFIXES, suffix_of


def is_tables(source: str | Path) -> bool:
    """A table, or a folder with tables and no images. Its .txt files may be mere notes."""
    path = Path(source).expanduser()
    if not path.is_dir():
        return suffix_of(path) in SUFFIXES and suffix_of(path) not in ARRAYS
    suffixes = {suffix_of(file) for file in path.iterdir()}.intersection(SUFFIXES) - {".txt"}
    return bool(suffixes) and suffixes.isdisjoint(ARRAYS) and not any(image_paths(path))


def is_images(path: Path) -> bool:
    """An .npz of pixels, or a folder with more images than shards of features."""
    if path.is_dir():
        shards = sum(suffix_of(file) in ARRAYS + PARQUET for file in path.iterdir())
        return any(islice(image_paths(path), shards, None))
    if suffix_of(path) != ".npz" or not path.is_file():
        return False
    with naming(path):
        shapes = [X.shape for name, X in outline_npz(path).items() if name.lower() == "x"]
    return any(sum(side > 1 for side in shape[1:]) > 1 for shape in shapes)
