"""Penalised linear classifiers, solved for several training folds at once.

Both losses leave the intercept free, and work in coordinates that make the rows' Gram matrix
diagonal. There are at most as many of those as rows, so few labels mean a small problem.
"""

import warnings
from collections import deque
from functools import cached_property

import numpy as np

from eigendecay.arrays import Array, IntArray
from eigendecay.estimators.spectrum.thin_svd import thin_svd

SINGLE_PRECISION_FROM = 2**18
MAX_STEPS = 200
MEMORY = 5


class ConvergenceWarning(RuntimeWarning):
    """A solver reached its limit on steps before its tolerance."""


def warn_unconverged(what: str, steps: int, advice: str) -> None:
    message = f"{what} did not converge in {steps} steps: {advice}"
    warnings.warn(message, ConvergenceWarning, stacklevel=2)


class Design:
    """Labelled ``rows`` (n, d) and their ``weights``, decomposed once for all losses and folds.

    A solver takes ``train`` (folds, n), true for the rows that a fold may learn from, and gives
    a solution (folds, classes, coordinates), which ``affine`` turns into a map on the rows.
    """

    def __init__(
        self, rows: Array, labels: IntArray, classes: int, weights: Array | None = None
    ) -> None:
        dtype = np.float32 if rows.size >= SINGLE_PRECISION_FROM else np.float64
        self.weights: Array = (np.ones(len(rows)) if weights is None else weights).astype(dtype)
        total, roots = self.weights.sum(), np.sqrt(self.weights)[:, None]
        self.mean = np.einsum("n,nd->d", self.weights / total, rows, dtype=np.float64).astype(dtype)
        centred = np.subtract(rows, self.mean, dtype=dtype)
        centred *= roots
        squares, self.basis, coordinates = thin_svd(centred, 16 * float(np.finfo(dtype).eps), 1)
        self.matrix = _with_ones(coordinates / roots)
        self.squares = np.append(squares, total)
        self.penalised = np.append(np.ones_like(squares), dtype(0))
        self.targets = (labels == np.arange(classes)[:, None]).astype(dtype)

    def embed(self, rows: Array) -> Array:
        """Coordinates of any rows: their scores are ``solution @ embed(rows).T``."""
        return _with_ones(np.subtract(rows, self.mean, dtype=self.mean.dtype) @ self.basis)

    def affine(self, solution: Array) -> tuple[Array, Array]:
        """The weights (classes, d) and intercepts of one fold's solution."""
        weights = solution[:, :-1] @ self.basis.T
        return weights, solution[:, -1] - weights @ self.mean

    def imitating(self, other: "Design", solutions: Array) -> Array:
        """The solutions here whose scores are nearest those of ``solutions`` on the same labels."""
        return np.asarray((solutions @ other.matrix.T * self.weights) @ self.matrix / self.squares)

    @cached_property
    def class_sums(self) -> Array:
        return np.asarray((self.targets * self.weights) @ self.matrix)


def squared(design: Design, train: Array, ridge: float, start: Array | None = None) -> Array:
    """Minimise ``sum w |onehot(y) - W x - b|^2 + ridge |W|^2`` exactly, with no need to ``start``.

    The fit to all rows is a division. Woodbury's identity then takes each fold's rows out of it,
    by a system in those rows or in the coordinates, whichever are fewer.
    """
    inverse = 1 / (design.squares + ridge * design.penalised)
    whole = design.class_sums * inverse
    solutions = np.repeat(whole[None], len(train), axis=0)
    for solution, used in zip(solutions, train, strict=True):
        roots = np.sqrt(design.weights[~used])
        out = design.matrix[~used] * roots[:, None]
        influence = out * inverse
        residuals = design.targets[:, ~used] * roots - whole @ out.T
        identity = np.eye(min(out.shape), dtype=out.dtype)
        if len(out) <= len(inverse):
            solution -= np.linalg.solve(identity - influence @ out.T, residuals.T).T @ influence
        else:
            solution -= np.linalg.solve(identity - influence.T @ out, influence.T @ residuals.T).T
    return solutions


def logistic(
    design: Design, train: Array, ridge: float, start: Array | None = None, tolerance: float = 1e-3
) -> Array:
    """Minimise ``sum w cross_entropy(y, W x + b) + ridge |W|^2 / 2`` by L-BFGS, for all folds.

    The diagonal Gram matrix times the loss's mean curvature preconditions it. It stops when the
    next step promises less than ``tolerance`` of the objective.
    """
    matrix, targets = design.matrix, design.targets
    penalty = ridge * design.penalised
    used = train[:, None, :] * design.weights

    def evaluate(point: Array) -> tuple[float, Array, Array]:
        scores = (point.reshape(-1, len(penalty)) @ matrix.T).reshape(-1, *targets.shape)
        scores -= scores.max(axis=1, keepdims=True)
        losses = -np.einsum("fcn,cn->fn", scores, targets)
        # The floor keeps denormal numbers, which are slow, out of the products.
        odds = np.exp(np.maximum(scores, -30, out=scores), out=scores)
        total = odds.sum(axis=1, keepdims=True)
        losses += np.log(total[:, 0])
        odds /= total
        curvature = (1.001 - np.vdot(odds, odds) / losses.size) / len(targets)
        odds -= targets
        odds *= used
        pull = point * penalty
        gradient = (odds.reshape(-1, len(matrix)) @ matrix).reshape(point.shape) + pull
        value = (losses * used[:, 0]).sum(dtype=np.float64) + float(np.vdot(point, pull)) / 2
        return value, gradient, 1 / (curvature * design.squares + penalty)

    shape = len(train), len(targets), len(penalty)
    point = np.zeros(shape, matrix.dtype) if start is None else start
    value, gradient, scaling = evaluate(point)
    history: deque[tuple[Array, Array, float]] = deque(maxlen=MEMORY)
    for _ in range(MAX_STEPS):
        step = _descent(gradient, scaling, history)
        promised = -float(np.vdot(gradient, step))
        # Under a large ridge even the whole solution gains little, but zeros classify nothing.
        enough = value * (tolerance if history or start is not None else 1e-14)
        while promised > enough:
            trial = evaluate(point + step)
            if trial[0] <= value - 1e-4 * promised:
                break
            step, promised = step / 3, promised / 3
        else:
            return point
        change = trial[1] - gradient
        if (bend := float(np.vdot(step, change))) > 0:
            history.append((step, change, bend))
        point, (value, gradient, scaling) = point + step, trial
    warn_unconverged(f"the logistic loss at ridge {ridge:.2g}", MAX_STEPS, "try a larger ridge")
    return point


def _descent(gradient: Array, scaling: Array, history: deque[tuple[Array, Array, float]]) -> Array:
    """The quasi-Newton step, by the two-loop recursion."""
    direction, amounts = -gradient, []
    for step, change, bend in reversed(history):
        amounts.append(float(np.vdot(step, direction)) / bend)
        direction -= amounts[-1] * change
    direction *= scaling
    if history:
        _, change, bend = history[-1]
        direction *= bend / float(np.vdot(change, change * scaling))
    for step, change, bend in history:
        direction += (amounts.pop() - float(np.vdot(change, direction)) / bend) * step
    return direction


def _with_ones(columns: Array) -> Array:
    return np.column_stack([columns, np.ones(len(columns), columns.dtype)])


SOLVERS = {"squared": squared, "logistic": logistic}
