"""The SGD that every evaluation scheme trains with, and the accuracy that it is judged by."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from eigendecay.arrays import Array
from eigendecay.experiments.evaluation.settings import Recipe

# The spread of a classifier's first weights, as in the Barlow Twins code that the paper builds on.
HEAD_STD = 0.01
Scorer = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class Rows:
    """Features (n, d) and class numbers, on one device."""

    X: Tensor
    y: Tensor

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Array | Tensor | slice) -> "Rows":
        return Rows(self.X[rows], self.y[rows])


def normal(generator: torch.Generator, device: torch.device, std: float, *shape: int) -> Tensor:
    """Drawn on the host, so that every device starts from the same weights."""
    return (std * torch.randn(shape, generator=generator)).to(device)


def descend[T](
    groups: list[dict[str, Any]],
    differentiate: Callable[[T], None],
    batches: Iterable[T],
    steps: int,
    recipe: Recipe,
) -> None:
    """One step a batch, once ``differentiate`` has set the gradients.

    A group of parameters may have its own rate and decay.
    """
    optimizer = torch.optim.SGD(groups, recipe.lr, recipe.momentum, fused=True)
    peaks = [group["lr"] for group in optimizer.param_groups]
    for step, batch in enumerate(batches):
        for group, peak in zip(optimizer.param_groups, peaks, strict=True):
            group["lr"] = peak * (1 + math.cos(math.pi * step / steps)) / 2
        differentiate(batch)
        optimizer.step()
        optimizer.zero_grad()


def shuffled(rows: Rows, recipe: Recipe, seed: int) -> tuple[Iterator[Rows], int]:
    """Every epoch's batches, and how many there are in all."""
    generator, device = torch.Generator().manual_seed(seed), rows.y.device
    orders = (torch.randperm(len(rows), generator=generator) for _ in range(recipe.epochs))
    picks = (pick for order in orders for pick in torch.split(order.to(device), recipe.batch_size))
    batches = (Rows(rows.X.index_select(0, pick), rows.y[pick]) for pick in picks)
    return batches, recipe.epochs * math.ceil(len(rows) / recipe.batch_size)


@torch.no_grad()
def accuracy(score: Scorer, rows: Rows) -> Array:
    """Top-1 and top-5 accuracy (2, models) of scores (models, classes, n).

    A tie counts against the model, and so does NaN, so one that diverged scores 0.
    """
    hits = []
    for start in range(0, len(rows), 1024):
        block = rows[start : start + 1024]
        scores = score(block.X)
        true = scores[:, block.y, torch.arange(len(block))]
        place = scores.shape[1] - (scores < true[:, None]).sum(1)
        hits.append(torch.stack([(place <= k) & true.isfinite() for k in (1, 5)]).sum(2))
    return np.asarray(torch.stack(hits).sum(0).cpu().numpy() / len(rows))
