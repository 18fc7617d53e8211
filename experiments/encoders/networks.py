"""The networks that can be trained, and the wrapper that gives any network its input's recipe."""

from collections.abc import Sequence
from copy import deepcopy
from difflib import get_close_matches
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from eigendecay.experiments.config import CUSTOM, TIMM, Config
from eigendecay.experiments.data.images import Framing
from eigendecay.experiments.encoders.patch_whitening import PatchWhitening
from eigendecay.experiments.training.views import luma

SMALL_WIDTHS = (32, 64, 128, 256, 512)
WHITENED_WIDTHS = (96, 192, 2048)
MLP_WIDTHS = (256, 256)


class Encoder(nn.Module):
    """Images in [0, 1], (n, 1 or 3, size, size), to features (n, dim).

    ``network`` is the bare model, which expects ``normalize(images)``. ``framing`` says how an
    image of any shape is brought to its size. ``channels_last`` is the faster memory layout for
    convolutions: turn it off if ``network`` calls ``view`` on their output.
    """

    mean: Tensor
    std: Tensor

    def __init__(
        self,
        network: nn.Module,
        framing: Framing,
        mean: Sequence[float],
        std: Sequence[float],
        *,
        channels_last: bool = True,
    ) -> None:
        super().__init__()
        self.network = network.to(memory_format=torch.channels_last) if channels_last else network
        self.layout = torch.channels_last if channels_last else torch.contiguous_format
        self.framing = framing
        self.register_buffer("mean", torch.tensor(mean, dtype=torch.float32).view(-1, 1, 1))
        self.register_buffer("std", torch.tensor(std, dtype=torch.float32).view(-1, 1, 1))

    def normalize(self, images: Tensor) -> Tensor:
        return ((luma(images) if len(self.mean) == 1 else images) - self.mean) / self.std

    def forward(self, images: Tensor) -> Tensor:
        inputs = self.normalize(images).contiguous(memory_format=self.layout)
        features: Tensor = self.network(inputs)
        return features

    def feature_count(self, size: int | None = None) -> int:
        """``dim``, found by encoding blank images, by default at the encoder's own size."""
        size, training = size or self.framing.size, self.training
        shape = 2, len(self.mean), size, size
        try:
            with torch.no_grad():
                found = self.eval()(self.mean.new_zeros(shape))
        except (RuntimeError, AssertionError) as error:
            raise ValueError(f"the network cannot take images of shape {shape}: {error}") from error
        finally:
            self.train(training)
        if not isinstance(found, Tensor) or found.shape[:-1] != (2,):
            what = tuple(found.shape) if isinstance(found, Tensor) else type(found).__name__
            raise ValueError(f"the network must give features (n, dim), but 2 images gave {what}")
        return found.shape[1]


def small(channels: int, size: int, widths: Sequence[int]) -> nn.Sequential:
    """3 x 3 convolutions that halve the image down to 2 x 2, then 1 x 1 ones, then an average.

    Pooling comes before batch norm and ReLU, which then touch a quarter of the memory.
    """
    layers: list[nn.Module] = []
    for before, after in pairwise([channels, *widths]):
        if size > 2:
            layers.append(nn.Conv2d(before, after, 3, padding=1, bias=False))
            layers.append(nn.MaxPool2d(2, ceil_mode=True))
            size = (size + 1) // 2
        else:
            layers.append(nn.Conv2d(before, after, 1, bias=False))
        layers += [nn.BatchNorm2d(after), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten())


def whitened(channels: int, widths: Sequence[int]) -> nn.Sequential:
    """Fixed patch whitening, 3 x 3 layers (the first and last pool), a 1 x 1 one, an average."""
    layers: list[nn.Module] = [PatchWhitening(channels)]
    for depth, (before, after) in enumerate(pairwise([PatchWhitening.out_channels, *widths]), 1):
        side = 3 if depth < len(widths) else 1
        layers.append(nn.Conv2d(before, after, side, padding=side // 2, bias=False))
        if side == 3 and depth in (1, len(widths) - 1):
            layers.append(nn.MaxPool2d(2, ceil_mode=True))
        layers += [nn.BatchNorm2d(after), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten())


def mlp(inputs: int, widths: Sequence[int], batch_norm: bool) -> nn.Sequential:
    layers: list[nn.Module] = [nn.Flatten()]
    for before, after in pairwise([inputs, *widths]):
        norm = [nn.BatchNorm1d(after)] if batch_norm else []
        layers += [nn.Linear(before, after, bias=not batch_norm), *norm, nn.ReLU()]
    return nn.Sequential(*layers)


def resnet(name: str, channels: int, size: int) -> nn.Module:
    """torchvision's ResNet without its classifier. Up to 64 pixels it has the CIFAR stem."""
    from torchvision.models import get_model

    network: nn.Module = get_model(name)
    network.fc = nn.Identity()
    if size <= 64:
        network.conv1 = nn.Conv2d(channels, 64, 3, padding=1, bias=False)
        network.maxpool = nn.Identity()
    elif channels != 3:
        network.conv1 = nn.Conv2d(channels, 64, 7, stride=2, padding=3, bias=False)
    return network


def timm_network(name: str, channels: int, size: int, patch_size: int | None) -> nn.Module:
    """One of timm's architectures with untrained weights, up to its pooled features."""
    import timm

    if not timm.is_model(name):
        hints = get_close_matches(name, timm.list_models(), 1)
        raise ValueError(f"timm has no {name!r}" + "".join(f": did you mean {h!r}?" for h in hints))
    options: dict[str, Any] = {"patch_size": patch_size} if patch_size else {}
    try:
        if getattr(timm.get_pretrained_cfg(name), "fixed_input_size", False):
            options["img_size"] = size
        network: nn.Module = timm.create_model(name, num_classes=0, in_chans=channels, **options)
    except (TypeError, AssertionError, RuntimeError, ZeroDivisionError) as error:
        raise ValueError(f"cannot build timm's {name} with {options}: {error}") from error
    return network


def build_encoder(
    config: Config,
    size: int,
    mean: Sequence[float],
    std: Sequence[float],
    network: nn.Module | None = None,
) -> Encoder:
    """A new encoder, or a copy of ``network``, for images with one channel per ``mean``."""
    channels = len(mean)
    if network is not None:  # Its layout is left alone: channels-last would break a `view`.
        return Encoder(deepcopy(network).cpu(), Framing(size), mean, std, channels_last=False)
    if config.encoder == CUSTOM:
        raise ValueError(
            "the encoder is your own network, whose code a run does not store. Pass it in Python:"
            " pretrain(..., network=module) or Run.load(folder).encoder(module)"
        )
    if config.encoder == "small":
        network = small(channels, size, config.widths or SMALL_WIDTHS)
    elif config.encoder == "whitened":
        network = whitened(channels, config.widths or WHITENED_WIDTHS)
    elif config.encoder == "mlp":
        network = mlp(channels * size**2, config.widths or MLP_WIDTHS, config.batch_norm)
    elif config.encoder.startswith(TIMM):
        network = timm_network(config.encoder.removeprefix(TIMM), channels, size, config.patch_size)
    else:
        network = resnet(config.encoder, channels, size)
    return Encoder(network, Framing(size), mean, std)
