"""Muon (Jordan et al., 2024), with each weight held at its norm.

torch's own takes only matrices, and computes in bfloat16, which most CPUs must emulate.
"""

from typing import Any

import torch
from torch import Tensor

# A polynomial that lifts small singular values quickly, at the price of only getting near 1.
_COEFFICIENTS, _STEPS = (3.4445, -4.775, 2.0315), 3


def suits_muon(weight: Tensor) -> bool:
    """Whether it is a matrix or a stack of filters, with a norm to keep."""
    return weight.ndim > 1 and 1 < len(weight) < weight.numel() and bool(weight.any())


def _polynomial(gram: Tensor) -> Tensor:
    linear, cubic, quintic = _COEFFICIENTS
    value = gram.addmm(gram, gram, beta=cubic, alpha=quintic)
    value.diagonal().add_(linear)
    return value


def orthogonalised(matrix: Tensor) -> Tensor:
    """``matrix`` with its leading singular values brought near 1, by Newton-Schulz steps.

    Each step multiplies it by a polynomial in its Gram matrix. Those are small, so they are
    composed first, and the matrix itself is multiplied only once.
    """
    x: Tensor = matrix / (matrix.norm() + 1e-20)
    tall = len(x) > x.shape[1]
    gram = x.T @ x if tall else x @ x.T
    factor = product = _polynomial(gram)
    for _ in range(_STEPS - 1):
        gram = factor @ gram @ factor
        factor = _polynomial(gram)
        product = factor @ product
    return x @ product if tall else product @ x


class Muon(torch.optim.Optimizer):
    """Steps along orthogonalised Nesterov momentum, by ``lr`` times a filter's typical norm.

    The weight is then scaled back to its norm, which takes the place of weight decay.
    """

    def __init__(self, groups: list[dict[str, Any]], momentum: float) -> None:
        super().__init__(groups, {"momentum": momentum})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                if not (state := self.state[weight]):
                    state["momentum_buffer"] = torch.zeros_like(weight)
                velocity = state["momentum_buffer"].mul_(group["momentum"]).add_(weight.grad)
                ahead = weight.grad.add(velocity, alpha=group["momentum"])
                norm = weight.norm()
                length = group["lr"] * norm / len(weight) ** 0.5
                weight.sub_(orthogonalised(ahead.flatten(1)).reshape(weight.shape) * length)
                weight.mul_(norm / weight.norm())
