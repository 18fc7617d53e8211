"""From a chain of linear maps, batch norms and ReLUs to one matrix for each ReLU."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from eigendecay.arrays import Array, FloatArray
from eigendecay.sim.regions.network import Network


@dataclass(frozen=True)
class Affine:
    """``x -> weight @ x + bias``. A one-dimensional ``weight`` is a diagonal."""

    name: str
    weight: FloatArray
    bias: FloatArray

    @classmethod
    def of(cls, name: str, tensors: Mapping[str, Array], eps: float = 1e-5) -> "Affine":
        """A Linear or BatchNorm1d layer in evaluation mode, from its tensors by torch's names."""
        values = {key: np.asarray(value, np.float64) for key, value in tensors.items()}
        values.pop("num_batches_tracked", None)
        if bad := [key for key, value in values.items() if not np.isfinite(value).all()]:
            raise ValueError(f"the {bad[0]} of {name} is not finite")
        weight, bias = values.pop("weight", np.ones(())), values.pop("bias", np.zeros(()))
        if weight.ndim == 2 and not values and bias.shape in ((), weight.shape[:1]):
            return cls(name, weight, bias + np.zeros(len(weight)))
        if values.keys() == {"running_mean", "running_var"} and values["running_var"].min() > -eps:
            gain = weight / np.sqrt(values["running_var"] + eps)
            return cls(name, gain, bias - gain * values["running_mean"])
        shapes = ", ".join(f"{key} {np.shape(value)}" for key, value in tensors.items())
        raise ValueError(
            f"{name} is neither a linear layer nor a batch norm with running statistics: "
            f"it holds {shapes or 'nothing'}"
        )

    def after(self, first: "Affine") -> "Affine":
        """The map ``x -> self(first(x))``."""
        if self.weight.shape[-1] != len(first.bias):
            raise ValueError(
                f"{self.name} takes {self.weight.shape[-1]} inputs, "
                f"but {first.name} has {len(first.bias)} outputs"
            )
        if self.weight.ndim == 1:
            weight, bias = (self.weight * first.weight.T).T, self.weight * first.bias
        else:
            product = np.matmul if first.weight.ndim == 2 else np.multiply
            weight, bias = product(self.weight, first.weight), self.weight @ first.bias
        return Affine(self.name, weight, bias + self.bias)


def fold(steps: list[Affine | float]) -> Network:
    """The network of ``steps``, in which a number is a ReLU with that slope below zero.

    Steps after the last ReLU add no regions, and are left out.
    """
    layers: list[Affine] = []
    slopes: list[float] = []
    pending: Affine | None = None
    for step in steps:
        if isinstance(step, Affine):
            if pending is None and layers:
                pending = _identity(layers[-1])
            pending = step.after(pending) if pending else step
        elif step != 1:
            if pending is None and not layers:
                raise ValueError("a ReLU comes before any linear layer")
            layers.append(pending or _identity(layers[-1]))
            slopes.append(step)
            pending = None
    if not layers:
        raise ValueError("the network has no ReLU, so it is linear everywhere")
    weights = [
        layer.weight if layer.weight.ndim == 2 else np.diag(layer.weight) for layer in layers
    ]
    return Network.of(weights, [layer.bias for layer in layers], slopes)


def _identity(layer: Affine) -> Affine:
    return Affine(layer.name, np.ones_like(layer.bias), np.zeros_like(layer.bias))
