"""SimCLR (Chen et al., 2020)."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from eigendecay.experiments.objectives.base import Objective, cosines, full_precision


@full_precision
def info_nce(a: Tensor, b: Tensor, temperature: float) -> Tensor:
    """The cross-entropy of picking each row's other view from among all the other 2n - 1 rows."""
    cosine, others = cosines(torch.cat([a, b]))
    partner = torch.arange(len(cosine), device=a.device).roll(len(a))
    return cross_entropy((cosine / temperature).masked_fill(~others, -torch.inf), partner)


class SimCLR(Objective):
    def forward(self, views: Tensor, labels: Tensor) -> Tensor:
        return info_nce(*self.project_all(views), self.config.temperature)


OBJECTIVE = SimCLR
