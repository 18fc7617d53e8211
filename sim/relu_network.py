"""The finite ReLU network whose limit is `eigendecay.theory.relu_ntk`, and its training."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.random import Generator

from eigendecay.arrays import Array

MOMENTUM = 0.9  # It saves nine steps in ten, and at infinite width leads to the same function.


@dataclass(frozen=True, eq=False)
class ReluNetwork:
    """``layers`` are (outputs, inputs), in the NTK parameterisation. The last has one output."""

    layers: list[Array]

    @classmethod
    def random(cls, dimension: int, width: int, depth: int, rng: Generator) -> Self:
        """Standard normal weights in float32, with ``depth`` hidden layers."""
        shapes = pairwise([dimension, *[width] * depth, 1])
        return cls([rng.standard_normal((after, before), np.float32) for before, after in shapes])

    def __call__(self, X: Array) -> Array:
        return self.activations(X)[-1][:, 0]

    def activations(self, X: Array) -> list[Array]:
        """The input, each hidden layer's values and the output, as (rows, units)."""
        values = [X.astype(self.layers[0].dtype, copy=False)]
        for layer in self.layers[:-1]:
            hidden = values[-1] @ (_gain(layer) * layer).T
            values.append(np.maximum(hidden, 0, out=hidden))
        return [*values, values[-1] @ self.layers[-1].T]

    def gradients(self, activations: list[Array], residuals: Array) -> list[Array]:
        """The gradient of ``residuals @ outputs`` in each layer."""
        back = residuals[:, None]
        found = [back.T @ activations[-2]]
        for i in reversed(range(len(self.layers) - 1)):
            back = np.dot(back, _gain(self.layers[i]) * self.layers[i + 1])
            back *= activations[i + 1] > 0
            found.insert(0, back.T @ activations[i])
        return found

    def trained(self, X: Array, y: Array, rate: float, steps: int, tolerance: float) -> Self:
        """A copy, after full-batch gradient descent with momentum on half the summed squared error.

        It stops after ``steps``, or once the mean squared error is under ``tolerance``.
        """
        network = type(self)([layer.copy() for layer in self.layers])
        velocities = [np.zeros_like(layer) for layer in self.layers]
        targets = y.astype(self.layers[0].dtype)
        for _ in range(steps):
            activations = network.activations(X)
            residuals = activations[-1][:, 0] - targets
            if not (error := np.square(residuals).mean()) < 1e12:
                raise ValueError(f"gradient descent diverged at the rate {rate:g}")
            if error < tolerance:
                break
            gradients = network.gradients(activations, residuals)
            for layer, velocity, gradient in zip(
                network.layers, velocities, gradients, strict=True
            ):
                velocity *= MOMENTUM
                velocity += gradient
                layer -= rate * velocity
        return network


def _gain(layer: Array) -> float:
    return float(np.sqrt(2 / len(layer)))
