"""Supervised contrastive learning (Khosla et al., 2020)."""

import torch
from torch import Tensor

from eigendecay.experiments.objectives.base import Objective, cosines, full_precision
from eigendecay.experiments.runtime.distributed import gather


@full_precision
def supcon_loss(z: Tensor, labels: Tensor, temperature: float) -> Tensor:
    """InfoNCE averaged over each anchor's classmates. An anchor that has none is left out."""
    cosine, others = cosines(z)
    logits = cosine / temperature
    surprise = logits.masked_fill(~others, -torch.inf).logsumexp(1, keepdim=True) - logits
    positive = (labels[:, None] == labels) & others
    count = positive.sum(1)
    return ((surprise * positive).sum(1) / count.clamp(min=1)).sum() / (count > 0).sum().clamp(
        min=1
    )


class SupCon(Objective):
    needs_labels = True

    def forward(self, views: Tensor, labels: Tensor) -> Tensor:
        z = torch.cat(self.project_all(views))
        return supcon_loss(z, gather(labels).repeat(len(views)), self.config.temperature)


OBJECTIVE = SupCon
