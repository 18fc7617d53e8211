"""VICReg (Bardes et al., 2022)."""

from typing import ClassVar

from torch import Tensor
from torch.nn.functional import mse_loss

from eigendecay.experiments.objectives.base import Objective, full_precision


@full_precision
def vicreg_loss(
    a: Tensor, b: Tensor, invariance: float, variance: float, covariance: float
) -> Tensor:
    """The weighted sum of three terms on projections (n, d), scaled as in the authors' code.

    They are the views' mean squared difference, the mean shortfall of a column's deviation from 1,
    and each view's squared covariances between different columns, over d.
    """
    loss = invariance * mse_loss(a, b)
    for view in (a, b):
        centred = view - view.mean(0)
        C = centred.T @ centred / (len(view) - 1)
        shortfall = (1 - (C.diagonal() + 1e-4).sqrt()).relu().mean()
        redundancy = (C.square().sum() - C.diagonal().square().sum()) / len(C)
        loss = loss + variance * shortfall / 2 + covariance * redundancy
    return loss


class VICReg(Objective):
    """A subclass may change the three weights."""

    invariance, variance, covariance = 25.0, 25.0, 1.0
    default_lr: ClassVar = {"sgd": 0.01}

    def forward(self, views: Tensor, labels: Tensor) -> Tensor:
        return vicreg_loss(
            *self.project_all(views), self.invariance, self.variance, self.covariance
        )


OBJECTIVE = VICReg
