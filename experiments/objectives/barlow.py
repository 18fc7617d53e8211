"""Barlow Twins (Zbontar et al., 2021)."""

from torch import Tensor
from torch.nn.functional import batch_norm

from eigendecay.experiments.objectives.base import Objective, full_precision


@full_precision
def barlow_loss(a: Tensor, b: Tensor, rho: float) -> Tensor:
    """``sum_i (1 - C_ii)^2 + rho sum_{i != j} C_ij^2`` (He & Ozay, Equation 2).

    ``C`` correlates the columns of ``a`` with those of ``b``, each (n, d).
    """
    n, d = a.shape
    a, b = (batch_norm(z, None, None, training=True) for z in (a, b))
    diagonal = (a * b).mean(0)
    # |a'b|^2 = <aa', bb'>, which for a wide projector avoids the d x d matrix.
    squares = ((a @ a.T) * (b @ b.T)).sum() if 2 * n < d else (a.T @ b).square().sum()
    invariance = (1 - diagonal).square().sum()
    redundancy = squares / n**2 - diagonal.square().sum()
    return invariance + rho * redundancy


class BarlowTwins(Objective):
    """With ``scaled_loss`` it is divided by the projector's width, which suits SGD at rate 0.25."""

    def forward(self, views: Tensor, labels: Tensor) -> Tensor:
        loss = barlow_loss(*self.project_all(views), self.config.rho)
        return loss / self.config.projector_width if self.config.scaled_loss else loss


OBJECTIVE = BarlowTwins
