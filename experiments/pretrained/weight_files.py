"""The four ImageNet checkpoints that He & Ozay evaluate, and files that are laid out like them."""

import pickle
import re
import warnings
from collections import OrderedDict
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from eigendecay.experiments.data.images import Framing
from eigendecay.experiments.encoders.networks import Encoder, resnet
from eigendecay.experiments.encoders.strict_loading import load_strictly
from eigendecay.experiments.runtime.downloads import fetch
from eigendecay.files.errors import some

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_HOST = "https://dl.fbaipublicfiles.com"
_VISSL = f"{_HOST}/vissl/model_zoo/{{}}/model_final_checkpoint_phase799.torch"
PAPER_CHECKPOINTS = {
    "barlow-resnet50": f"{_HOST}/barlowtwins/ljng/resnet50.pth",
    "simclr-resnet50": _VISSL.format("simclr_rn50_800ep_simclr_8node_resnet_16_07_20.7e8feed1"),
    "swav-resnet50": _VISSL.format("swav_in1k_rn50_800ep_swav_8node_resnet_27_07_20.a0a6b676"),
    "mocov3-vit-b16": f"{_HOST}/moco-v3/vit-b-300ep/vit-b-300ep.pth.tar",
}

_NESTING = ("classy_state_dict", "base_model", "model", "trunk", "state_dict")
_MOCO_V3 = "module.base_encoder."
_PREFIXES = (_MOCO_V3, "module.backbone.", "_feature_blocks.", "module.", "")
_HEADS = ("fc.", "head.")


class _Skipped:
    """Stands for an object that training scripts store beside their weights. It does nothing."""

    def __init__(self, *_: object) -> None:
        pass

    def __setstate__(self, _: object) -> None:
        pass


_BOOKKEEPING: list[Any] = [
    *((_Skipped, name) for name in ("argparse.Namespace", "pathlib.PosixPath")),
    *((_Skipped, f"numpy.{name}") for name in ("dtype", "ndarray")),
    *(
        (_Skipped, f"numpy.{core}.multiarray.{name}")
        for core in ("core", "_core")
        for name in ("scalar", "_reconstruct")
    ),
    *((OrderedDict, f"vissl.{m}.AttrDict") for m in ("utils.hydra_config", "config.attr_dict")),
]


def read_weights(path: Path) -> dict[str, Tensor]:
    """The model's tensors in a checkpoint. No class or function that the file names is run."""
    with path.open("rb") as file:
        try:
            with (
                torch.serialization.safe_globals(_BOOKKEEPING),
                warnings.catch_warnings(action="ignore"),
            ):
                content: Any = (
                    load_file(path)
                    if path.suffix == ".safetensors"
                    else torch.load(file, "cpu", weights_only=True)
                )
        except Exception as error:  # Damaged bytes raise errors of every kind in these parsers.
            named = isinstance(error, pickle.UnpicklingError) and re.search(
                r"GLOBAL (\S+)", str(error)
            )
            cause = (
                f"it holds a {named[1]}, and only tensors are loaded"
                if named
                else "it is damaged or not a checkpoint"
            )
            raise ValueError(f"cannot read {path}: {cause}") from error
    for key in _NESTING:
        if isinstance(content, dict) and isinstance(content.get(key), dict):
            content = content[key]
    found = content.items() if isinstance(content, dict) else ()
    if not (weights := {str(k): v for k, v in found if isinstance(v, Tensor)}):
        raise ValueError(f"{path} has no weights, either at its top or under {', '.join(_NESTING)}")
    return weights


def build_resnet(weights: dict[str, Tensor]) -> nn.Module:
    return resnet("resnet50" if "layer1.0.conv3.weight" in weights else "resnet18", 3, 224)


def build_vit() -> nn.Module:
    import timm

    network: nn.Module = timm.create_model(
        "vit_base_patch16_224", num_classes=0, dynamic_img_size=True
    )
    return network


def from_checkpoint(path: Path, size: int | None = None) -> Encoder:
    """A torchvision ResNet-18 or ResNet-50, or MoCo-v3's ViT-B/16, with ImageNet's recipe."""
    stored = read_weights(path)
    prefix = next(p for p in _PREFIXES if any(name.startswith(p) for name in stored))
    inside = {k.removeprefix(prefix): v for k, v in stored.items() if k.startswith(prefix)}
    weights = {name: tensor for name, tensor in inside.items() if not name.startswith(_HEADS)}
    if any(name.startswith("layer1.") for name in weights):
        network = build_resnet(weights)
    elif prefix == _MOCO_V3:
        network = build_vit()
        if size and size % 16:
            raise ValueError(f"size must be a multiple of this encoder's patch, 16, got {size}")
    else:
        raise ValueError(
            f"{path} is in no known layout. Its tensors are {some(stored, 4)}. A ResNet's start"
            f" at conv1.weight, alone or after one of {', '.join(_PREFIXES[:-1])}"
        )
    load_strictly(network, weights, path)
    return Encoder(network, Framing(size or 224, 0.875), IMAGENET_MEAN, IMAGENET_STD)


def paper_checkpoint(name: str) -> Path:
    """The named checkpoint's file in torch's cache, downloaded if need be."""
    return fetch(PAPER_CHECKPOINTS[name], Path(torch.hub.get_dir(), "checkpoints", f"{name}.pth"))
