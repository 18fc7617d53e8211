"""The power-law penalty on an encoder's features, whichever objective calls the encoder."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from eigendecay.experiments.objectives.base import Objective
from eigendecay.experiments.power_law_loss import PowerLawLoss
from eigendecay.experiments.runtime.distributed import gather


class Steering(nn.Module):
    def __init__(self, beta: float, weight: float) -> None:
        super().__init__()
        self.penalty, self.weight = PowerLawLoss(beta), weight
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
        return total + self.weight * self.penalty(gather(features.float()))  # type: ignore[no-any-return]

    def _keep(self, encoder: nn.Module, images: object, features: Tensor) -> None:
        if features.requires_grad:
            self.seen.append(features)
