"""PyTorch files, read without running any code that they hold."""

import pickle
import warnings
import zipfile
from pathlib import Path

import numpy as np

from eigendecay.arrays import Array
from eigendecay.files.errors import parsing

ALLOWED = "save a tensor, a pair (X, y), a dict of tensors and lists, or a model's state_dict()"


def read_pt(path: Path) -> dict[str, Array]:
    import torch

    with parsing("a file from torch.save"), warnings.catch_warnings(action="ignore"):
        try:
            content = torch.load(path, "cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
        except pickle.UnpicklingError:
            content = None
    if isinstance(content, torch.Tensor):
        content = {"X": content}
    elif isinstance(content, list | tuple) and len(content) == 2:
        content = dict(zip(("X", "y"), content, strict=True))
    elif isinstance(content, list | tuple):
        raise ValueError(
            f"holds a list of {len(content)} items: torch.stack or torch.cat them first"
        )
    if not isinstance(content, dict):
        raise ValueError(f"is damaged or holds other objects, which are never loaded: {ALLOWED}")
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
