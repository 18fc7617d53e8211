"""A first layer that is computed from the images instead of learnt."""

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, unfold

SIDE, STRIDE, AXES = 4, 2, 16
VARIANCE_FLOOR = 0.01  # It keeps the faintest axes, which are mostly noise, from being blown up.


class PatchWhitening(nn.Module):
    """Each 4 x 4 patch on its 16 leading principal axes, whitened, in both signs, through a ReLU.

    The two signs make the ReLU lose nothing. The filters are zero until ``fit`` is called.
    """

    out_channels = 2 * AXES
    filters: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("filters", torch.zeros(self.out_channels, channels, SIDE, SIDE))

    def fit(self, images: Tensor) -> None:
        """Take the axes from normalised ``images``, (n, channels, height, width)."""
        patches = unfold(images.double(), SIDE, stride=STRIDE).mT.flatten(0, 1)
        variances, axes = torch.linalg.eigh(patches.T @ patches / len(patches))
        leading = (axes / (variances + VARIANCE_FLOOR).sqrt()).T[-AXES:]
        self.filters.copy_(torch.cat([leading, -leading]).view(self.filters.shape))

    def forward(self, images: Tensor) -> Tensor:
        return conv2d(images, self.filters, stride=STRIDE).relu_()
