"""Non-linear fine-tuning: the encoder and a linear classifier learn together (Appendix C.4)."""

from collections.abc import Callable
from copy import deepcopy

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from eigendecay.experiments.config import Config
from eigendecay.experiments.data.images import Images
from eigendecay.experiments.embedding import features
from eigendecay.experiments.encoders.networks import Encoder
from eigendecay.experiments.evaluation.descent import HEAD_STD, descend, normal
from eigendecay.experiments.evaluation.settings import Grid, Recipe
from eigendecay.experiments.runtime.hardware import (
    autocast,
    fast_kernels,
    pick_device,
    pick_precision,
)
from eigendecay.experiments.training.batches import Batches, ready
from eigendecay.experiments.training.views import render


def finetune(
    encoder: Encoder,
    images: Images,
    grid: Grid,
    seed: int,
    *,
    epochs: int,
    encoder_rate: float,
    head_rate: float,
    head_decay: float,
) -> Callable[[Images], Tensor]:
    """Train a copy of ``encoder``, with no decay on it. Returns a map from images to scores."""
    device, size = pick_device(), encoder.framing.size
    config = Config(seed=seed, batch_size=grid.finetune_batch, views=grid.finetune_views)
    batches = Batches(ready(images, size), config, size, 1, device)
    width = features(images.take(slice(1)), encoder).shape[1]
    network = deepcopy(encoder).to(device).train().requires_grad_()
    generator = torch.Generator().manual_seed(seed)
    weights = normal(generator, device, HEAD_STD, width, batches.classes).requires_grad_()
    bias = torch.zeros(batches.classes, device=device, requires_grad=True)
    steps = epochs * batches.per_epoch

    def differentiate(batch: tuple[Tensor, ...]) -> None:
        pixels, draws, labels = batch
        views = render(batches.views, pixels[0], draws[0])
        with autocast(device, pick_precision("auto", device)):
            found = network(views)
        torch.autograd.backward(cross_entropy(found.float() @ weights + bias, labels))

    groups = [
        {"params": list(network.parameters()), "lr": encoder_rate},
        {"params": [weights, bias], "lr": head_rate, "weight_decay": head_decay},
    ]
    with fast_kernels(device):
        descend(groups, differentiate, batches.over(range(steps)), steps, Recipe())
    network.eval()

    @torch.no_grad()
    def score(test: Images) -> Tensor:
        batches = test.batches(encoder.framing, grid.finetune_batch, device)
        return torch.cat([network(batch / 255) @ weights + bias for batch in batches])

    return score
