"""The power-law penalty on an encoder's features, whichever objective calls the encoder."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from eigendecay.experiments.objectives.base import Objective
from eigendecay.experiments.power_law_loss import PowerLawLoss
from eigendecay.experiments.runtime.distributed import gather

# Fewer than the penalty's default, which halves its cost. The corrections see the later ranks.
AXES = 128
MOST_OFFSET, MOST_BOOST = 1.0, 30.0


class Steering(nn.Module):
    boost: Tensor

    def __init__(self, beta: float, weight: float) -> None:
        super().__init__()
        self.penalty, self.weight = PowerLawLoss(beta, max_axes=AXES), weight
        self.register_buffer("boost", torch.ones(()))
        self.seen: list[Tensor] = []

    def forward(
        self, model: Objective, loss: Callable[..., Tensor], views: Tensor, labels: Tensor
    ) -> Tensor:
        """``loss(views, labels)`` plus the penalty on the first view's features.

        The other views show the same images, so their rows would not be independent.
        """
        with model.encoder.register_forward_hook(self._keep):
            total = loss(views, labels)
        if not self.seen:
            raise ValueError("beta needs an objective that trains self.encoder(images)")
        features = torch.cat(self.seen)[: len(labels)]
        self.seen.clear()
        penalty: Tensor = self.penalty(gather(features.float()))
        return total + self.weight * self.boost * penalty

    def correct(self, excess: float, progress: float) -> None:
        """Aim lower by the exponent's ``excess``. No aim is below white, so there press harder.

        Early in a run the encoder is still on its way, and a full correction would overshoot.
        """
        beta, offset = self.penalty.beta, self.penalty.offset
        wanted = offset - excess * min(1.5 * progress, 1)
        offset.copy_(wanted.clamp(-beta, MOST_OFFSET))
        self.boost.mul_(10 ** (offset - wanted).clamp(min=0)).clamp_(max=MOST_BOOST)

    def _keep(self, encoder: nn.Module, images: object, features: Tensor) -> None:
        if features.requires_grad:
            self.seen.append(features)
