"""PostMan-Pat as a torch module."""

from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from eigendecay.experiments.data.images import Framing

if TYPE_CHECKING:
    from eigendecay.estimators.spectrum.pmp import PMP


class PMPEncoder(nn.Module):
    """``(encoder(x) - mean) @ matrix``, for a ``PMP`` fitted to that encoder's features.

    This is He & Ozay's Algorithm 1, with their standardisation folded in. The map is held in
    buffers: it is saved and moved with the module, gradients pass through it, and it never trains.
    """

    mean: Tensor
    matrix: Tensor

    def __init__(self, encoder: nn.Module, pmp: "PMP") -> None:
        super().__init__()
        self.encoder = encoder
        self.training = encoder.training
        device = next((weight.device for weight in encoder.parameters()), None)
        for name, values in (("mean", pmp.mean_), ("matrix", pmp.matrix_)):
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32, device=device))

    @property
    def framing(self) -> Framing:
        """That of the ``Encoder`` inside, which lets ``embed`` take this module in its place."""
        return self.encoder.framing  # type: ignore[return-value]

    def forward(self, x: Tensor) -> Tensor:
        features: Tensor = self.encoder(x)
        if (found := features.shape[-1]) != len(self.mean):
            raise ValueError(f"PMP was fitted to {len(self.mean)} features, not {found}")
        # The map enlarges faint directions, and would enlarge half precision's rounding with them.
        with torch.autocast(features.device.type, enabled=False):
            return (features.to(self.matrix.dtype) - self.mean) @ self.matrix
