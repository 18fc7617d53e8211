"""The networks that can be trained, and the wrapper that gives any network its input's recipe."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from eigendecay.experiments.config import Config
from eigendecay.experiments.data.images import Framing
from eigendecay.experiments.training.views import luma

SMALL_WIDTHS = (32, 64, 128, 256, 512)
MLP_WIDTHS = (256, 256)


class Encoder(nn.Module):
    """Images in [0, 1], (n, 1 or 3, size, size), to features (n, dim).

    ``network`` is the bare model, which expects ``normalize(images)``. ``framing`` says how an
    image of any shape is brought to its size.
    """

    mean: Tensor
    std: Tensor

    def __init__(
        self, network: nn.Module, framing: Framing, mean: Sequence[float], std: Sequence[float]
    ) -> None:
        super().__init__()
        self.network = network.to(memory_format=torch.channels_last)
        self.framing = framing
        self.register_buffer("mean", torch.tensor(mean, dtype=torch.float32).view(-1, 1, 1))
        self.register_buffer("std", torch.tensor(std, dtype=torch.float32).view(-1, 1, 1))

    def normalize(self, images: Tensor) -> Tensor:
        return ((luma(images) if len(self.mean) == 1 else images) - self.mean) / self.std

    def forward(self, images: Tensor) -> Tensor:
        inputs = self.normalize(images).contiguous(memory_format=torch.channels_last)
        features: Tensor = self.network(inputs)
        return features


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


def feature_count(config: Config) -> int:
    last = {"small": SMALL_WIDTHS[-1], "mlp": MLP_WIDTHS[-1], "resnet18": 512, "resnet50": 2048}
    return config.widths[-1] if config.widths else last[config.encoder]


def build_encoder(
    config: Config, size: int, mean: Sequence[float], std: Sequence[float]
) -> Encoder:
    """An untrained encoder for images with as many channels as ``mean`` has entries."""
    channels = len(mean)
    network: nn.Module
    if config.encoder == "small":
        network = small(channels, size, config.widths or SMALL_WIDTHS)
    elif config.encoder == "mlp":
        network = mlp(channels * size**2, config.widths or MLP_WIDTHS, config.batch_norm)
    else:
        network = resnet(config.encoder, channels, size)
    return Encoder(network, Framing(size), mean, std)
