"""MoCo with a projector (He et al., 2020; Chen et al., 2020)."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import normalize

from eigendecay.experiments.config import Config
from eigendecay.experiments.encoders.networks import Encoder
from eigendecay.experiments.objectives.base import Objective, Teacher, full_precision
from eigendecay.experiments.runtime.distributed import gather

SUB_BATCHES = 4


@full_precision
def moco_loss(queries: Tensor, keys: Tensor, negatives: Tensor, temperature: float) -> Tensor:
    """The cross-entropy of picking each query's key over ``negatives``, which have unit length."""
    queries = normalize(queries) / temperature
    positive = (queries * normalize(keys)).sum(1, keepdim=True)
    return -torch.cat([positive, queries @ negatives.T], 1).log_softmax(1)[:, 0].mean()


def in_sub_batches(network: Callable[[Tensor], Tensor], images: Tensor, skew: int) -> Tensor:
    """``network(images)``, with batch statistics taken over parts of the batch.

    If a query and its key shared statistics, those would give the key away. Rows are dealt to the
    parts in turn, and each round starts ``skew`` parts later, so two skews mix the rows evenly.
    """
    parts = max(min(SUB_BATCHES, len(images) // 2), 1)
    row = torch.arange(len(images), device=images.device)
    order = ((row + skew * (row // parts)) % parts).argsort(stable=True)
    outputs = torch.cat([network(part) for part in images[order].tensor_split(parts)])
    return outputs.gather(0, order.argsort()[:, None].expand_as(outputs))


class MoCo(Objective):
    queue: Tensor

    def __init__(self, encoder: Encoder, config: Config, classes: int) -> None:
        super().__init__(encoder, config, classes)
        self.teacher = Teacher(self)
        self.register_buffer("queue", normalize(torch.randn(config.queue, config.projector_width)))

    def push(self, keys: Tensor) -> Tensor:
        """Put ``keys`` at the queue's front, dropping the oldest. Returns the queue as it was."""
        rows = torch.cat([keys, self.queue])
        self.queue.copy_(rows[: len(self.queue)])
        return rows[len(keys) :]

    def forward(self, views: Tensor, labels: Tensor) -> Tensor:
        self.teacher.follow(self)
        queries = in_sub_batches(self.project, views[0], skew=0)
        keys = in_sub_batches(self.teacher, views[1], skew=1).float()
        negatives = self.push(gather(normalize(keys)))
        return moco_loss(queries, keys, negatives, self.config.temperature)


OBJECTIVE = MoCo
