"""Linear classifiers on frozen features, trained by SGD.

They work in the principal coordinates of the standardised features. SGD from Gaussian weights does
not see that rotation, and PMP is then one factor a coordinate, so many probes share each product.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, pad

from eigendecay.arrays import Array, row_blocks
from eigendecay.estimators.spectrum.covariance import Spectrum
from eigendecay.experiments.evaluation.descent import (
    HEAD_STD,
    Rows,
    Scorer,
    descend,
    normal,
    shuffled,
)
from eigendecay.experiments.evaluation.settings import Recipe
from eigendecay.experiments.runtime.hardware import pick_device
from eigendecay.theory.pmp import pmp_gains


def principal_rows(spectrum: Spectrum, X: Array, y: Array) -> Rows:
    """Rows in ``spectrum``'s principal coordinates, on the best device."""
    device = pick_device()
    out = torch.empty(len(X), spectrum.rank, device=device)
    for block in row_blocks(X):
        out[block] = torch.from_numpy(spectrum.project(X[block]))
    return Rows(out, torch.from_numpy(y).to(device))


def gains(spectrum: Spectrum, beta: float | None) -> Array:
    """PMP's factor on each principal coordinate. None is the plain probe."""
    if beta is None:
        return np.ones(spectrum.rank)
    return pmp_gains(spectrum.eigenvalues, beta)[: spectrum.rank]


def linear_probes(
    rows: Rows,
    spectrum: Spectrum,
    settings: Sequence[tuple[float | None, float]],
    recipe: Recipe,
    seed: int,
) -> Scorer:
    """One probe for each (exponent, weight decay), all from one start and on the same batches."""
    device, classes = rows.X.device, int(rows.y.max()) + 1
    factors = np.array([np.append(gains(spectrum, beta), 1) for beta, _ in settings])
    scale = torch.tensor(factors[:, None], dtype=torch.float32, device=device)
    decay = torch.tensor([decay for _, decay in settings], device=device)[:, None, None]
    start = normal(torch.Generator().manual_seed(seed), device, HEAD_STD, classes, spectrum.rank)
    weights = pad(start, (0, 1)).repeat(len(settings), 1, 1)  # (probes, classes, rank and a bias)
    marks = torch.eye(classes, device=device)

    def scores(X: Tensor) -> Tensor:
        return ((scale * weights).flatten(0, 1) @ X.T).view(len(settings), classes, -1)

    def differentiate(batch: Rows) -> None:
        X = _with_ones(batch.X)
        errors = scores(X).softmax(1).sub_(marks[:, batch.y]).div_(len(batch))
        weights.grad = (errors @ X).mul_(scale).addcmul_(decay, weights)

    descend([{"params": [weights]}], differentiate, *shuffled(rows, recipe, seed), recipe)
    return lambda X: scores(_with_ones(X))


def two_layers(rows: Rows, hidden: int, decay: float, recipe: Recipe, seed: int) -> Scorer:
    """Two linear layers with biases and nothing between them."""
    generator, device = torch.Generator().manual_seed(seed), rows.X.device
    width, classes = rows.X.shape[1], int(rows.y.max()) + 1
    # The first layer starts with the variance of torch's own.
    first = normal(generator, device, (3 * width) ** -0.5, width + 1, hidden).requires_grad_()
    second = normal(generator, device, HEAD_STD, hidden, classes).requires_grad_()
    bias = torch.zeros(classes, device=device, requires_grad=True)

    def scores(X: Tensor) -> Tensor:
        found: Tensor = torch.linalg.multi_dot([_with_ones(X), first, second])
        return found + bias

    def differentiate(batch: Rows) -> None:
        torch.autograd.backward(cross_entropy(scores(batch.X), batch.y))

    group = {"params": [first, second, bias], "weight_decay": decay}
    descend([group], differentiate, *shuffled(rows, recipe, seed), recipe)
    return lambda X: scores(X).T[None]


def _with_ones(X: Tensor) -> Tensor:
    return pad(X, (0, 1), value=1.0)
