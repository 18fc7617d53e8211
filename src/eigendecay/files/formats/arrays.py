"""Files of named arrays: .npy, .npz, .safetensors and .pt."""

import json
import math
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from eigendecay.arrays import Array, check_held
from eigendecay.files.errors import TOO_LARGE, parsing
from eigendecay.files.formats.torch_files import read_pt

OBJECTS = "holds Python objects, which are never loaded: save numbers, or text as .astype(str)"
SAFETENSORS_TYPES = {"BOOL": "?", "BF16": "<u2"} | {
    f"{kind}{8 * size}": f"<{kind.lower()}{size}" for kind in "FIU" for size in (1, 2, 4, 8)
}


def read_npy(path: Path) -> dict[str, Array]:
    with parsing("a .npy file"):
        try:
            return {"X": npy.open_memmap(path, mode="r")}
        except ValueError as error:
            if "Python objects" not in str(error):
                raise
    raise ValueError(OBJECTS)


def outline_npz(path: Path) -> dict[str, Array]:
    """Stand-ins of each array's shape and type, from the headers alone. They take no memory."""
    headers = {}
    with parsing("an .npz file"), zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            with archive.open(member) as file:
                old = npy.read_magic(file) == (1, 0)
                read = npy.read_array_header_1_0 if old else npy.read_array_header_2_0
                shape, _, dtype = read(file)
            if not dtype.hasobject and math.prod(shape) * dtype.itemsize > member.file_size:
                raise ValueError(f"{member.filename} is too short for the shape {shape}")
            headers[member.filename.removesuffix(".npy")] = shape, dtype
    for name, (shape, dtype) in headers.items():
        if dtype.hasobject:
            raise ValueError(f"{name!r} {OBJECTS}")
        check_held(repr(name), *shape, hint=TOO_LARGE)
    return {name: np.broadcast_to(np.zeros((), t), shape) for name, (shape, t) in headers.items()}


def read_npz(path: Path) -> dict[str, Array]:
    names = outline_npz(path)
    with path.open("rb") as file, parsing("an .npz file"), np.lib.npyio.NpzFile(file) as archive:
        return {name: archive[name] for name in names}


def read_safetensors(path: Path) -> dict[str, Array]:
    """Mapped from the header's offsets, as the library copies and has no bfloat16 for numpy."""
    from safetensors import safe_open

    with parsing("a .safetensors file"), safe_open(path, "numpy") as checked:
        names = checked.keys()
    raw = np.memmap(path, mode="r")
    start = 8 + int.from_bytes(raw[:8].tobytes(), "little")
    header = json.loads(raw[8:start].tobytes())
    arrays: dict[str, Array] = {}
    for name in names:
        kind, (first, last) = header[name]["dtype"], header[name]["data_offsets"]
        if kind not in SAFETENSORS_TYPES:
            raise ValueError(f"{name!r} is of type {kind}: save it as float16 or float32")
        values: Array = raw[start + first : start + last].view(SAFETENSORS_TYPES[kind])
        if kind == "BF16":  # The upper half of a float32.
            values = np.left_shift(values, 16, dtype=np.uint32).view(np.float32)
        arrays[name] = values.reshape(header[name]["shape"])
    return arrays


READERS: dict[str, Callable[[Path], dict[str, Array]]] = {
    ".npy": read_npy,
    ".npz": read_npz,
    ".safetensors": read_safetensors,
    ".pt": read_pt,
    ".pth": read_pt,
}
