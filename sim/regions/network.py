"""A ReLU network as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import FloatArray, finite, matrix


@dataclass(frozen=True, eq=False)
class Network:
    """Layers ``h -> act(W h + b)``, where ``act(z)`` is ``z`` above zero and ``slope * z`` below.

    Every layer has the activation. A linear output layer adds no regions, so it is left out.
    ``weights``, ``biases`` and ``slopes`` have one entry per layer.
    """

    weights: tuple[FloatArray, ...]
    biases: tuple[FloatArray, ...]
    slopes: tuple[float, ...]

    @classmethod
    def of(
        cls, weights: Sequence[ArrayLike], biases: Sequence[ArrayLike], slope: ArrayLike = 0.0
    ) -> Self:
        """Check (outputs, inputs) weights, their biases, and one slope or one for each layer."""
        if len(weights) != len(biases) or len(weights) == 0:
            raise ValueError(
                "weights and biases must list the same layers, at least one: "
                f"got {len(weights)} and {len(biases)}"
            )
        slopes = np.asarray(slope, dtype=np.float64)
        if slopes.shape not in ((), (len(weights),)):
            raise ValueError(f"slope must be one number or {len(weights)}, got {slopes.shape}")
        if not np.isfinite(slopes).all() or (slopes == 1).any():
            raise ValueError(f"slope must be finite and not 1, which has no kink: got {slopes}")
        matrices: list[FloatArray] = []
        vectors: list[FloatArray] = []
        for k, (weight, bias) in enumerate(zip(weights, biases, strict=True)):
            W, b = finite(f"weights[{k}]", matrix(f"weights[{k}]", weight)), np.asarray(bias)
            if k and W.shape[1] != len(matrices[-1]):
                raise ValueError(
                    f"weights[{k}] has shape {W.shape}, but the layer before has "
                    f"{len(matrices[-1])} outputs: weights are (outputs, inputs)"
                )
            if b.shape != (len(W),):
                raise ValueError(
                    f"biases[{k}] has shape {b.shape}, but weights[{k}] has {len(W)} outputs: "
                    "weights are (outputs, inputs)"
                )
            finite(f"biases[{k}]", matrix(f"biases[{k}]", b[None]))
            matrices.append(W.astype(np.float64))
            vectors.append(b.astype(np.float64))
        return cls(tuple(matrices), tuple(vectors), tuple(np.resize(slopes, len(weights)).tolist()))

    @property
    def inputs(self) -> int:
        """The number of values in an input."""
        return int(self.weights[0].shape[1])

    @property
    def widths(self) -> list[int]:
        """The number of neurons in each layer."""
        return [len(bias) for bias in self.biases]

    def after(self, linear: FloatArray, shift: FloatArray) -> Self:
        """The network ``u -> self(linear @ u + shift)``."""
        if len(shift) != self.inputs:
            raise ValueError(
                f"the network takes {self.inputs} inputs, but the images have {len(shift)} values"
            )
        W, b = self.weights[0], self.biases[0]
        weights, biases = (W @ linear, *self.weights[1:]), (W @ shift + b, *self.biases[1:])
        return self.of(weights, biases, self.slopes)

    def check_range(self) -> None:
        """Refuse weights whose products could overflow or underflow for inputs in [-1, 1]."""
        bound = np.ones(self.inputs)
        for k, (W, b, slope) in enumerate(zip(self.weights, self.biases, self.slopes, strict=True)):
            alive = (W[:, bound > 0] != 0).any(axis=1)
            with np.errstate(over="ignore"):
                bound = (abs(W) @ bound + abs(b)) * max(1, abs(slope))
            if bound.max() > 1e280 or (bound[alive] < 1e-280).any():
                raise ValueError(f"the values of layer {k} could leave the range of float64")
