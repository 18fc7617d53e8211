"""What the objectives share."""

from collections.abc import Callable
from copy import deepcopy
from functools import wraps
from itertools import pairwise
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from eigendecay.experiments.config import Config
from eigendecay.experiments.encoders.networks import feature_count
from eigendecay.experiments.runtime.distributed import gather


class Objective(nn.Module):
    """An encoder, its heads and a loss.

    ``forward(views, labels)`` returns the loss of views (view_count, n, channels, size, size). It
    may be recorded as a CUDA graph, so it keeps its state in buffers, draws no random numbers and
    never branches on a tensor's value. A loss that couples rows takes them from ``project_all``.
    """

    view_count: ClassVar[int] = 2
    needs_labels: ClassVar[bool] = False

    def __init__(self, encoder: nn.Module, config: Config, classes: int) -> None:
        super().__init__()
        self.config = config
        self.encoder = encoder
        self.projector = self.build_projector(feature_count(config), classes)

    def build_projector(self, features: int, classes: int) -> nn.Sequential:
        return head(features, *[self.config.projector_width] * self.config.projector_depth)

    def project(self, images: Tensor) -> Tensor:
        projections: Tensor = self.projector(self.encoder(images))
        return projections

    def project_all(self, views: Tensor) -> list[Tensor]:
        """Each view's projections, from all processes."""
        return [gather(self.project(view).float()) for view in views]


def head(*widths: int) -> nn.Sequential:
    """Linear layers with batch norm (no affine terms) and ReLU between them."""
    layers: list[nn.Module] = []
    for before, after in pairwise(widths[:-1]):
        layers += [nn.Linear(before, after, bias=False), nn.BatchNorm1d(after, affine=False)]
        layers.append(nn.ReLU())
    return nn.Sequential(*layers, nn.Linear(widths[-2], widths[-1]))


def predictor(config: Config) -> nn.Module:
    width = config.projector_width
    return head(width, max(width // 4, 1), width) if config.predictor else nn.Identity()


class Teacher(nn.Sequential):
    """A moving average of a student's encoder and projector, which no gradient reaches."""

    def __init__(self, student: Objective) -> None:
        super().__init__(deepcopy(student.encoder), deepcopy(student.projector))
        self.requires_grad_(False)

    def follow(self, student: Objective) -> None:
        weights = [*student.encoder.parameters(), *student.projector.parameters()]
        with torch.no_grad():
            pull = 1 - student.config.teacher_momentum
            torch._foreach_lerp_(list(self.parameters()), list(weights), pull)


def full_precision(loss: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Compute ``loss`` in float32 at least, whatever its inputs are and even under autocast."""

    def widen(value: Any) -> Any:
        narrow = isinstance(value, Tensor) and value.dtype in (torch.float16, torch.bfloat16)
        return value.float() if narrow else value

    @wraps(loss)
    def widened(*arguments: Any, **options: Any) -> Tensor:
        with torch.autocast("cuda" if arguments[0].is_cuda else "cpu", enabled=False):
            return loss(*map(widen, arguments), **options)

    return widened


@full_precision
def cosine_distance(a: Tensor, b: Tensor) -> Tensor:
    """One minus the mean cosine between matching rows."""
    return 1 - (normalize(a) * normalize(b)).sum(1).mean()


def cosines(z: Tensor) -> tuple[Tensor, Tensor]:
    """The cosine of every pair of rows, and the mask of pairs of two different rows."""
    unit = normalize(z)
    return unit @ unit.T, ~torch.eye(len(z), dtype=torch.bool, device=z.device)
