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
from eigendecay.experiments.encoders.networks import Encoder
from eigendecay.experiments.runtime.distributed import gather


class Objective(nn.Module):
    """An encoder, its heads and a loss. Subclass it, and write ``forward(views, labels)``.

    That returns a scalar loss. ``views`` are images in [0, 1], (view_count, n, channels, size,
    size). With ``needs_labels``, ``labels`` are their class numbers, from 0 to ``classes - 1``.
    A loss that couples rows takes them from ``project_all``, so that it spans all processes.
    Parameters and buffers are saved with the run, so keep any other state in buffers.

    ``default_lr`` has the peak rate for each optimiser, where the config gives none. A subclass
    lists only those that it changes.

    The built-in methods are recorded as CUDA graphs, so they never branch on a tensor's value.
    """

    view_count: ClassVar[int] = 2
    needs_labels: ClassVar[bool] = False
    default_lr: ClassVar[dict[str, float]] = {"adamw": 0.002, "sgd": 0.1, "muon": 0.1}

    def __init__(self, encoder: Encoder, config: Config, classes: int) -> None:
        super().__init__()
        self.config = config
        self.encoder = encoder
        self.projector = self.build_projector(encoder.feature_count(), classes)

    @property
    def peak_lr(self) -> float:
        return self.config.lr or self.usual_lr(self.config.optimizer)

    def usual_lr(self, optimizer: str) -> float:
        return (Objective.default_lr | self.default_lr)[optimizer]

    def lr_factor(self, weight: str) -> float:
        """What multiplies the rate of the parameter with this name."""
        return 1.0

    def build_projector(self, features: int, classes: int) -> nn.Sequential:
        """The head that follows the encoder. The history describes its output too."""
        return head(features, *[self.config.projector_width] * self.config.projector_depth)

    def project(self, images: Tensor) -> Tensor:
        """This process's projections of one view."""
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


class Predicting(Objective):
    """A method in which a predictor guesses the other view's projection."""

    default_lr: ClassVar = {"adamw": 0.0005}

    def __init__(self, encoder: Encoder, config: Config, classes: int) -> None:
        super().__init__(encoder, config, classes)
        width = config.projector_width
        self.predictor = (
            head(width, max(width // 4, 1), width) if config.predictor else nn.Identity()
        )

    def lr_factor(self, weight: str) -> float:
        """A predictor that lags lets directions die. SGD keeps the published recipes' one rate."""
        factor = self.config.predictor_lr_factor or (
            1.0 if self.config.optimizer == "sgd" else 30.0
        )
        return factor if weight.startswith("predictor.") else 1.0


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
