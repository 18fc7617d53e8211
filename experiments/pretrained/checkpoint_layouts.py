"""Finding the encoder among the tensors that a training script saved."""

import re
from collections import OrderedDict
from collections.abc import Iterator
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from eigendecay.experiments.data.images import Framing
from eigendecay.experiments.encoders.networks import Encoder, resnet
from eigendecay.experiments.encoders.strict_loading import load_strictly
from eigendecay.files.errors import naming, parsing, some
from eigendecay.files.formats.torch_files import Skipped, load_safely

Weights = dict[str, Tensor]
IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

# What training scripts store beside their weights.
_BOOKKEEPING: dict[str, type] = {
    "argparse.Namespace": Skipped,
    **{
        f"{module}.{system}Path": Skipped
        for module in ("pathlib", "pathlib._local")
        for system in ("Posix", "Windows")
    },
    **{f"numpy.{name}": Skipped for name in ("dtype", "ndarray")},
    **{
        f"numpy.{core}.multiarray.{name}": Skipped
        for core in ("core", "_core")
        for name in ("scalar", "_reconstruct")
    },
    **{f"vissl.{m}.AttrDict": OrderedDict for m in ("utils.hydra_config", "config.attr_dict")},
}
_RESNET = re.compile(r"(|.*\.)(?:layer1|4)\.0\.(?:conv|bn)1\.weight")
_MOCO_V3 = re.compile(r"(.*base_encoder\.)cls_token")
_HEADS = ("fc.", "head.", "projection_head.", "prototypes.")
# A ResNet's children, as nn.Sequential(*resnet.children()) numbers them.
_CHILDREN = {"0": "conv1", "1": "bn1", "4": "layer1", "5": "layer2", "6": "layer3", "7": "layer4"}
# The words for a network that is trained, and for the moving average of it that a method keeps.
_TRAINED_AND_AVERAGE = (("q", "k"), ("query", "key"), ("online", "target"))
_AVERAGE = {"momentum", "ema"}


def from_checkpoint(path: Path, size: int | None = None) -> Encoder:
    """A torchvision ResNet under any prefix, or MoCo-v3's ViT-B/16, with ImageNet's recipe."""
    with naming(path):
        weights = _only_encoder(_read(path))
    if "cls_token" not in weights:
        network = build_resnet(weights)
    elif size and size % 16:
        raise ValueError(f"size must be a multiple of this encoder's patch, 16, got {size}")
    else:
        network = build_vit()
    load_strictly(network, weights, path)
    return Encoder(network, Framing(size or 224, 0.875), IMAGENET_MEAN, IMAGENET_STD)


def build_resnet(weights: Weights) -> nn.Module:
    """The ResNet with the kind and number of blocks that ``weights`` have."""
    blocks = len({name.split(".")[1] for name in weights if name.startswith("layer3.")})
    if any(".conv3." in name for name in weights):
        return resnet({23: "resnet101", 36: "resnet152"}.get(blocks, "resnet50"), 3, 224)
    return resnet("resnet34" if blocks == 6 else "resnet18", 3, 224)


def build_vit() -> nn.Module:
    import timm

    network: nn.Module = timm.create_model(
        "vit_base_patch16_224", num_classes=0, dynamic_img_size=True
    )
    return network


def _read(path: Path) -> object:
    if path.suffix != ".safetensors":
        return load_safely(path, _BOOKKEEPING, "save the model's state_dict() in a file of its own")
    with parsing("a .safetensors file"):
        return load_file(path)


def _only_encoder(content: object) -> Weights:
    groups = dict(_tensor_groups(content))
    found = {
        place + prefix: weights
        for place, tensors in groups.items()
        for prefix, weights in _encoders(tensors).items()
    }
    if not found:
        names = [place + name for place, tensors in groups.items() for name in tensors]
        raise ValueError(
            "holds neither a ResNet with torchvision's names nor MoCo-v3's ViT. Its tensors are "
            + (some(names, 4) or "none")
        )
    trained = [name for name in found if not any(_is_average_of(name, other) for other in found)]
    first, *others = trained or found
    if not all(_equal(found[first], found[other]) for other in others):
        raise ValueError(
            f"holds different encoders, under {some([first, *others])}: save the state_dict of the "
            "one that you want in a file of its own"
        )
    return found[first]


def _tensor_groups(content: object, place: str = "") -> Iterator[tuple[str, Weights]]:
    """The tensors of each dict within ``content``, after the keys that lead to it."""
    if isinstance(content, dict):
        yield place, {str(k): v for k, v in content.items() if isinstance(v, Tensor)}
        for key, value in content.items():
            yield from _tensor_groups(value, f"{place}{key}/")


def _encoders(tensors: Weights) -> dict[str, Weights]:
    """The tensors after each prefix that an encoder starts at, without heads."""
    matches = (_RESNET.fullmatch(name) or _MOCO_V3.fullmatch(name) for name in tensors)
    found: dict[str, Weights] = {match[1]: {} for match in matches if match}
    for name, tensor in tensors.items():
        if (prefix := max(filter(name.startswith, found), key=len, default=None)) is not None:
            child, dot, rest = name.removeprefix(prefix).partition(".")
            if not (child + dot).startswith(_HEADS):
                found[prefix][_CHILDREN.get(child, child) + dot + rest] = tensor
    return found


def _is_average_of(name: str, other: str) -> bool:
    """Whether ``name`` is the momentum copy of ``other``, as ``encoder_k`` is of ``encoder_q``."""
    own, others = (set(re.findall("[a-z]+", each.lower())) for each in (name, other))
    own, others = own - others, others - own
    pairs = (trained in others and average in own for trained, average in _TRAINED_AND_AVERAGE)
    return bool(own & _AVERAGE) or any(pairs)


def _equal(one: Weights, other: Weights) -> bool:
    return one.keys() == other.keys() and all(torch.equal(one[k], other[k]) for k in one)
