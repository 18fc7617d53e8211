"""PyTorch files, read without running any code that they hold."""

import pickle
import re
import warnings
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from eigendecay.arrays import Array
from eigendecay.files.errors import parsing

ALLOWED = "save a tensor, a pair (X, y), a dict of tensors and lists, or a model's state_dict()"


class Skipped:
    """Stands for an object that is of no use to us. It does nothing."""

    def __init__(self, *_: object) -> None:
        pass

    def __setstate__(self, _: object) -> None:
        pass


def load_safely(path: Path, stand_ins: Mapping[str, type], advice: str) -> object:
    """The tensors, containers and plain values in a file from ``torch.save``.

    ``stand_ins`` take the place of the classes and functions of those dotted names. Any other
    that the file names is an error, which ends with ``advice``.
    """
    import torch

    if not zipfile.is_zipfile(path):
        raise ValueError(
            "cut off, damaged or not a file from torch.save, or in the format from before PyTorch"
            " 1.6, which cannot be read safely. If you trust such an old file, convert it with"
            " torch.save(torch.load(FILE, 'cpu', weights_only=False), NEW_FILE)"
        )
    allowed: list[Any] = [(stand_in, name) for name, stand_in in stand_ins.items()]
    with (
        parsing("a file from torch.save"),
        warnings.catch_warnings(action="ignore"),
        torch.serialization.safe_globals(allowed),
    ):
        try:
            return torch.load(path, "cpu", weights_only=True, mmap=True)
        except pickle.UnpicklingError as error:
            named = re.search(r"GLOBAL (\S+)", str(error))
    found = f"holds a {named[1]}" if named else "is damaged or holds other objects"
    raise ValueError(f"{found}, and objects are never loaded: {advice}")


def read_pt(path: Path) -> dict[str, Array]:
    """The named arrays in a file from ``torch.save``. A lone tensor is ``X``."""
    import torch

    content = load_safely(path, {}, ALLOWED)
    if isinstance(content, torch.Tensor):
        content = {"X": content}
    elif isinstance(content, list | tuple) and len(content) == 2:
        content = dict(zip(("X", "y"), content, strict=True))
    elif isinstance(content, list | tuple):
        raise ValueError(
            f"holds a list of {len(content)} items: torch.stack or torch.cat them first"
        )
    if not isinstance(content, dict):
        raise ValueError(f"holds no tensors: {ALLOWED}")
    arrays = {}
    for name, value in content.items():
        if isinstance(value, torch.Tensor):
            with parsing("a file of dense tensors"):
                wide = value.float() if value.dtype == torch.bfloat16 else value
                arrays[str(name)] = wide.numpy(force=True)
        elif isinstance(value, list | tuple):
            if not all(isinstance(item, str | int | float | None) for item in value):
                raise ValueError(f"{name!r} is a list of more than numbers or text: {ALLOWED}")
            arrays[str(name)] = np.array(value, object)
    return arrays
