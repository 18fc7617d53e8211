"""Which optimiser updates which weight, and at what rate."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor
from torch.nn.modules.batchnorm import _BatchNorm

from eigendecay.experiments.objectives.base import Objective
from eigendecay.experiments.training.muon import Muon, suits_muon

# Muon keeps the filters' norms, so the encoder's batch norms alone must set scales and thresholds.
BATCH_NORM_FACTOR = 8


class Optimizers:
    """The config's optimiser. Muon takes the encoder's matrices, and leaves the rest to AdamW."""

    def __init__(self, model: Objective, device: torch.device, capturable: bool) -> None:
        config = model.config
        self.weights = {name: p for name, p in model.named_parameters() if p.requires_grad}
        # The rates are tensors, so that a CUDA graph follows the schedule.
        self.rates: dict[float, Tensor] = {}
        groups: dict[str, dict[float, dict[str, Any]]] = {}
        for name, weight in self.weights.items():
            kind, factor = config.optimizer, model.lr_factor(name)
            if kind == "muon" and not (name.startswith("encoder.") and suits_muon(weight)):
                kind, factor = "adamw", factor * model.usual_lr("adamw") / model.usual_lr("muon")
                layer = model.get_submodule(name.rpartition(".")[0])
                if name.startswith("encoder.") and isinstance(layer, _BatchNorm):
                    factor *= BATCH_NORM_FACTOR
            rate = self.rates.setdefault(factor, torch.zeros((), device=device))
            group = groups.setdefault(kind, {}).setdefault(factor, {"params": [], "lr": rate})
            group["params"].append(weight)

        def build(kind: str, listed: list[dict[str, Any]]) -> torch.optim.Optimizer:
            decay = config.weight_decay
            if kind == "sgd":
                return torch.optim.SGD(
                    listed, momentum=config.momentum, weight_decay=decay, fused=True
                )
            if kind == "adamw":
                return torch.optim.AdamW(
                    listed, weight_decay=decay, fused=True, capturable=capturable
                )
            return Muon(listed, config.momentum)

        self.parts = [build(kind, list(found.values())) for kind, found in groups.items()]

    def set_rate(self, lr: float) -> None:
        for factor, rate in self.rates.items():
            rate.fill_(factor * lr)

    def step(self) -> None:
        """Apply the gradients, and clear them."""
        for optimizer in self.parts:
            optimizer.step()
            optimizer.zero_grad()

    def state(self) -> dict[str, Tensor]:
        return {
            f"{name}.{slot}": tensor
            for name, weight in self.weights.items()
            for optimizer in self.parts
            for slot, tensor in optimizer.state.get(weight, {}).items()
        }

    def restore(self, state: Mapping[str, Tensor]) -> None:
        owners = {w: part for part in self.parts for g in part.param_groups for w in g["params"]}
        for key, tensor in state.items():
            name, _, slot = key.rpartition(".")
            weight = self.weights[name]
            # Fused kernels walk raw memory, so the state needs its weight's channels-last layout.
            owners[weight].state[weight][slot] = (
                tensor.to(weight.device)
                if slot == "step"
                else torch.empty_like(weight).copy_(tensor)
            )
