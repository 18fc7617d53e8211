"""The triplet loss on cosines, with class labels."""

import torch
from torch import Tensor
from torch.nn.functional import softplus

from eigendecay.experiments.objectives.base import Objective, cosines, full_precision
from eigendecay.experiments.runtime.distributed import gather

NEGATIVES = 8


@full_precision
def triplet_loss(z: Tensor, labels: Tensor, margin: float, temperature: float) -> Tensor:
    """The mean of ``max(0, margin + cos(a, n) - cos(a, p))``, softened by ``temperature``.

    Every anchor and classmate ``p`` meet the rows of other classes among the ``NEGATIVES`` rows
    after ``p``. Batches are shuffled, so those are random negatives. With no triplet it is 0.
    """
    cosine, others = cosines(z)
    same = labels[:, None] == labels
    shifts = range(1, min(NEGATIVES + 1, len(z)))
    valid = same & others & ~torch.stack([same.roll(-shift, 1) for shift in shifts])
    negative = torch.stack([cosine.roll(-shift, 1) for shift in shifts])
    hinge = softplus(margin + negative - cosine, beta=1 / temperature)
    return (hinge * valid).sum() / valid.sum().clamp(min=1)


class Triplet(Objective):
    view_count = 1
    needs_labels = True

    def forward(self, views: Tensor, labels: Tensor) -> Tensor:
        (z,) = self.project_all(views)
        return triplet_loss(z, gather(labels), self.config.margin, self.config.temperature)


OBJECTIVE = Triplet
