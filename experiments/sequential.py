"""From torch's layers to the plain arrays that `eigendecay.sim.regions` takes."""

from collections.abc import Iterator

import torch
from torch import nn

from eigendecay.sim.regions.folding import Affine, fold
from eigendecay.sim.regions.network import Network

KNOWN = "Sequential, Linear, BatchNorm1d, ReLU, LeakyReLU, Flatten, Dropout and Identity"


def from_sequential(model: nn.Module) -> Network:
    """The network that ``model`` computes on flat inputs in evaluation mode, up to its last ReLU.

    The result is a `~eigendecay.sim.regions.Network`, for `~eigendecay.sim.regions.partition`.
    Batch norm is folded in from its running statistics, in float64. ``model`` is not changed.
    """
    return fold(list(_steps(model, "model")))


def _steps(layer: nn.Module, path: str) -> Iterator[Affine | float]:
    def runs_as(*kinds: type[nn.Module]) -> bool:
        """A subclass with a ``forward`` of its own could compute anything."""
        return any(
            type(layer).forward is kind.forward and isinstance(layer, kind) for kind in kinds
        )

    name = f"{path} ({type(layer).__name__})"
    if layer._forward_hooks or layer._forward_pre_hooks:
        raise ValueError(f"cannot handle {name}, as a forward hook could change what it computes")
    if isinstance(layer, nn.Sequential) and runs_as(nn.Sequential):
        for index, child in enumerate(layer):
            yield from _steps(child, f"{path}[{index}]")
    elif runs_as(nn.Linear, nn.BatchNorm1d):
        tensors = {
            key: value.to("cpu", torch.float64).numpy() for key, value in layer.state_dict().items()
        }
        yield Affine.of(name, tensors, getattr(layer, "eps", 0.0))
    elif runs_as(nn.ReLU, nn.LeakyReLU):
        yield float(getattr(layer, "negative_slope", 0))
    elif isinstance(layer, nn.Flatten) and (layer.start_dim, layer.end_dim) != (1, -1):
        raise ValueError(f"cannot handle {name}, as it flattens only some dimensions")
    elif not runs_as(nn.Flatten, nn.Dropout, nn.Identity):
        raise ValueError(f"cannot handle {name}: the known layers are {KNOWN}")
