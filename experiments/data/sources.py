"""From what a user names (a published set, a folder or an ``.npz``) to images."""

from dataclasses import dataclass
from pathlib import Path

from eigendecay.experiments.data.arrays import read_npz
from eigendecay.experiments.data.folders import read_folder
from eigendecay.experiments.data.images import Images
from eigendecay.experiments.data.published import PUBLISHED


@dataclass(frozen=True)
class Data:
    """What a run sees. ``test`` is only ever scored. ``unlabeled`` adds to self-supervision."""

    train: Images
    test: Images | None = None
    unlabeled: Images | None = None


def _find(source: str | Path, split: str, root: Path) -> Images | None:
    path = Path(source).expanduser()
    if isinstance(source, str) and source in PUBLISHED:
        published, path = PUBLISHED[source], root / f"{source}.npz"
        if not path.is_file():
            if Path(source).is_dir() and not root.is_dir():
                raise ValueError(
                    f"{source} is both a published set and a folder here: write ./{source} for the"
                    f" folder, or create {root} for the published set"
                )
            return published.read(root, split) if split in published.splits else None
    if not path.exists():
        raise ValueError(f"{source} is not a file, a folder or one of {', '.join(PUBLISHED)}")
    return read_folder(path, split) if path.is_dir() else read_npz(path, split)


def load_images(source: str | Path, split: str = "train", root: str | Path = "data") -> Images:
    """One split of a folder, an ``.npz`` or a published set such as ``"cifar10"``.

    A folder's subfolders are classes, unless they are named as splits (``train``, ``Test``, ...).
    A published set NAME is kept under ``root``, where NAME.npz may stand for it. Files are only
    listed here, and decoded when they are used.
    """
    images = _find(source, split, Path(root).expanduser())
    if images is None:
        known = PUBLISHED.get(str(source))
        hint = f": choose from {', '.join(known.splits)}" if known else ""
        raise ValueError(f"{source} has no split {split!r}{hint}")
    return images


def load_data(source: str | Path, root: str | Path = "data") -> Data:
    """The ``train`` split, with ``test`` and ``unlabeled`` if any. See ``load_images``."""
    train = load_images(source, "train", root)
    return Data(train, *(_find(source, s, Path(root).expanduser()) for s in ("test", "unlabeled")))
