"""What a trained projector makes of the views that it was trained on."""

from dataclasses import replace

import torch

from eigendecay.arrays import Array
from eigendecay.experiments.data.images import Images
from eigendecay.experiments.runs import Run
from eigendecay.experiments.runtime.hardware import fast_kernels, pick_device
from eigendecay.experiments.training.batches import Batches, ready
from eigendecay.experiments.training.views import render


@torch.no_grad()
def projected_views(run: Run, images: Images) -> Array:
    """Two fresh, independent views of each image that fills a batch: (2, images, width)."""
    device, size = pick_device(), run.inputs["size"]
    model, config = run.model().to(device), replace(run.config, seed=run.config.seed + 1000)
    batches = Batches(ready(images, size), config, size, 2, device)
    found = []
    with fast_kernels(device):
        for pixels, draws, _ in batches.over(range(batches.per_epoch)):
            views = (render(batches.views, *view) for view in zip(pixels, draws, strict=True))
            found.append(torch.stack([model.project(view) for view in views]).cpu())
    return torch.cat(found, dim=1).numpy()
