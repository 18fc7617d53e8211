"""Networks from users' files."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path

from eigendecay.arrays import Array
from eigendecay.files.errors import naming, some
from eigendecay.files.formats.arrays import READERS
from eigendecay.sim.regions.folding import Affine, fold
from eigendecay.sim.regions.network import Network

LAYOUTS = "save arrays W0, b0, W1, b1, ... or the bare state_dict() of a Sequential"


def read_network(
    path: str | Path, relu_after: Collection[str | int] = (), slope: float = 0.0
) -> Network:
    """The network in an .npz, .safetensors or .pt file. Nothing is unpickled.

    The file holds ``W0, b0, W1, b1, ...`` or the state dict of a torch ``Sequential``. Only the
    layers named in ``relu_after`` have a ReLU. That defaults to all of ``W0, W1, ...``, and must be
    given for a state dict, which does not record its activations: ``[1, 3]`` puts one after the
    layers at those positions. Each is leaky if it has a ``slope``. Batch norm is folded in.
    """
    path = Path(path)
    kinked = {relu_after} if isinstance(relu_after, str) else set(map(str, relu_after))
    with naming(path):
        if not path.is_file():
            raise ValueError("no such file")
        if path.suffix.lower() not in READERS:
            raise ValueError(f"cannot be read: {LAYOUTS}, as .npz, .safetensors or .pt")
        arrays = READERS[path.suffix.lower()](path)
        if not arrays:
            raise ValueError(f"holds no weights: {LAYOUTS}")
        numbered = all(re.fullmatch(r"[Wb]\d+", key) for key in arrays)
        layers = _numbered(arrays) if numbered else _sequential(arrays)
        affine = {name: Affine.of(f"layer {name}", tensors) for name, tensors in layers.items()}
        if not (kinked or numbered):
            kinds = {1: "batch norm", 2: "linear"}
            listed = ", ".join(f"{name} ({kinds[a.weight.ndim]})" for name, a in affine.items())
            raise ValueError(
                "a state dict does not say where its ReLUs are. List with --relu-after the layers "
                f"that one follows, out of {listed}"
            )
        if unknown := kinked - layers.keys():
            raise ValueError(f"has no layer {some(sorted(unknown))}, only {', '.join(layers)}")
        steps: list[Affine | float] = []
        for name, layer in affine.items():
            steps += [layer, slope] if name in (kinked or layers) else [layer]
        return fold(steps)


def _numbered(arrays: Mapping[str, Array]) -> dict[str, dict[str, Array]]:
    numbers = sorted({int(key[1:]) for key in arrays})
    wanted = [f"{kind}{k}" for k in range(numbers[0], numbers[0] + len(numbers)) for kind in "Wb"]
    if missing := [key for key in wanted if key not in arrays]:
        raise ValueError(f"lacks {some(missing)}")
    return {f"W{k}": {"weight": arrays[f"W{k}"], "bias": arrays[f"b{k}"]} for k in numbers}


def _sequential(arrays: Mapping[str, Array]) -> dict[str, dict[str, Array]]:
    """Layers by position, in order. Other names would not say which layer comes first."""
    matches = [re.fullmatch(r"(.*?)(?<![^.])(\d+(?:\.\d+)*)\.([a-z_]+)", key) for key in arrays]
    parts = [match.groups() for match in matches if match]
    if len(parts) < len(arrays) or len({prefix for prefix, _, _ in parts}) > 1:
        raise ValueError(f"the order of {some(arrays)} is unknown: {LAYOUTS}")
    layers: dict[str, dict[str, Array]] = defaultdict(dict)
    for (_, position, role), array in zip(parts, arrays.values(), strict=True):
        layers[position][role] = array
    return dict(sorted(layers.items(), key=lambda item: [int(k) for k in item[0].split(".")]))
