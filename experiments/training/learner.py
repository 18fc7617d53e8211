"""A network with its optimiser: one step of training, and all the state that a step changes."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from eigendecay.experiments.config import Views
from eigendecay.experiments.encoders.strict_loading import load_strictly
from eigendecay.experiments.objectives.base import Objective
from eigendecay.experiments.runtime.distributed import average, parallel, world_size
from eigendecay.experiments.runtime.hardware import Graphed, autocast
from eigendecay.experiments.training.optimizers import Optimizers
from eigendecay.experiments.training.steering import Steering
from eigendecay.experiments.training.views import render


def _is_new_batch_norm(layer: nn.Module) -> bool:
    """Whether it keeps moving averages that have yet to see any data."""
    if not (isinstance(layer, _BatchNorm) and layer.track_running_stats and layer.momentum):
        return False
    mean, variance, _ = layer.buffers(recurse=False)
    return bool((mean == 0).all() and (variance == 1).all())


class Learner:
    def __init__(
        self, model: Objective, views: Views, device: torch.device, precision: str
    ) -> None:
        config, self.model = model.config, model.to(device).train()
        self.views, self.device, self.precision = views, device, precision
        graphed = device.type == "cuda" and config.cuda_graph and world_size() == 1
        graphed &= config.is_built_in  # A graph would silently freeze other code's Python state.
        self.loss: Callable[..., Tensor] = parallel(self.model, device, not config.is_built_in)
        self.render = render
        if config.compile:
            self.loss = torch.compile(self.loss, dynamic=False)
            self.render = torch.compile(render, dynamic=False)

        self.steering = None
        if config.beta is not None:
            self.steering = Steering(config.beta, config.beta_weight).to(device)
            self.loss = partial(self.steering, model, self.loss)

        self.new_batch_norms = [layer for layer in model.modules() if _is_new_batch_norm(layer)]
        self.optimizers = Optimizers(model, device, graphed)
        self.graph = Graphed() if graphed else None

    def _step(self, images: Tensor, draws: Tensor, labels: Tensor) -> Tensor:
        views = torch.stack(
            [self.render(self.views, *view) for view in zip(images, draws, strict=True)]
        )
        with autocast(self.device, self.precision):
            loss = self.loss(views, labels)
        loss.backward()  # type: ignore[no-untyped-call]
        self.optimizers.step()
        return average(loss.detach())

    def step(self, batch: tuple[Tensor, ...], lr: float) -> Tensor:
        """Learn from one batch. The loss stays on the device, so the host does not wait for it."""
        self.optimizers.set_rate(lr)
        return self.graph(self._step, *batch) if self.graph else self._step(*batch)

    def forget_initial_statistics(self) -> None:
        """Take the starting mean of 0 and variance of 1 out of batch norm's running averages.

        They would otherwise distort the features of a run that has had only a few dozen steps.
        """
        for layer in self.new_batch_norms:
            mean, variance, updates = layer.buffers(recurse=False)
            if updates:
                remaining = (1 - cast(float, layer.momentum)) ** updates
                mean.div_(1 - remaining)
                variance.sub_(remaining).div_(1 - remaining).clamp_(min=0)

    def state(self) -> dict[str, Tensor]:
        tensors = {f"model.{name}": tensor for name, tensor in self.model.state_dict().items()}
        if self.steering:
            tensors |= self.steering.state_dict(prefix="steering.")
        return tensors | {f"optimizer.{k}": tensor for k, tensor in self.optimizers.state().items()}

    def restore(self, stored: Callable[[str], Mapping[str, Tensor]], source: object) -> None:
        """Take up a ``state``, of which ``stored(prefix)`` gives the part under a prefix."""
        load_strictly(self.model, stored("model."), source)
        if self.steering:
            self.steering.load_state_dict(stored("steering."))
        self.optimizers.restore(stored("optimizer."))
