"""Which subfolders are splits, such as ``Train/`` and ``val2017/``, and not classes."""

import re
from collections.abc import Sequence
from pathlib import Path

from eigendecay.experiments.data.image_files import subfolders
from eigendecay.files.errors import some

_SPELLINGS = {
    "train": ("train", "training", "labeled", "labelled"),
    "test": ("test", "testing", "holdout", "heldout"),
    "val": ("val", "valid", "validation", "validate", "eval", "evaluation", "dev"),
    "unlabeled": ("unlabeled", "unlabelled"),
}
_FILLER = r"(?:sets?|data(?:set)?|images?|imgs?|photos|split|\d)*"
_SPLIT = re.compile(
    "|".join(f"{_FILLER}(?P<{s}>{'|'.join(words)}){_FILLER}" for s, words in _SPELLINGS.items())
)


def split_folders(folder: Path) -> dict[str, str]:
    """Each subfolder's split, or nothing if the subfolders are classes.

    Beside ``bus`` and ``car``, a ``train`` with no subfolders of its own is a class.
    """
    names = subfolders(folder)
    splits = _named_as_splits(names)
    kinds, others = set(splits.values()), [name for name in names if name not in splits]
    labelled = [name for name in splits if splits[name] != "unlabeled"]
    inside = {name: subfolders(folder / name) for name in labelled}
    if len(names) == len(others) == 1 and len(nested := subfolders(folder / names[0])) > 1:
        if len(_named_as_splits(nested)) == len(nested) and split_folders(folder / names[0]):
            raise ValueError(f"the splits of {folder} are one level down: pass {folder / names[0]}")
    elif not others:
        alone = len(names) == 1 and "train" in kinds
        return splits if len(kinds) > 1 or alone or any(inside.values()) else {}
    for name in labelled:
        trains = splits[name] == "train" and (kinds & {"test", "val"} or inside[name])
        if trains or set(inside[name]) & set(others):
            raise ValueError(
                f"{folder} has {name!r} beside {some(others)}: if it is a split, pass "
                f"{folder / name}; if it is a class, rename it"
            )
    return {}


def find_split(folder: Path, splits: dict[str, str], split: str) -> str | None:
    """The subfolder that ``split`` names. Validation images stand in for missing test images."""
    if split in splits:
        return split
    kind = _named_as_splits([split]).get(split)
    for wanted in ("test", "val") if kind == "test" else (kind,):
        found = [name for name in splits if splits[name] == wanted]
        if len(found) == 1 or wanted in found:
            return wanted if wanted in found else found[0]
        if found:
            raise ValueError(f"{folder} has more than one {wanted} split, {some(found)}: pass one")
    return None


def _named_as_splits(names: Sequence[str]) -> dict[str, str]:
    """Words that all the names share do not count, as ``seg`` in ``seg_train`` and ``seg_test``."""
    words = {name: re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W_]", name) for name in names}
    shared = set.intersection(*map(set, words.values())) if names else set()
    splits = {}
    for name, own in words.items():
        for spelling in "".join(own), "".join(word for word in own if word not in shared):
            if (match := _SPLIT.fullmatch(spelling.casefold())) and match.lastgroup:
                splits[name] = match.lastgroup
    return splits
