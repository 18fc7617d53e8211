"""The Barlow Twins loss, and how white a small loss makes the features (Eq 2-3, Prop 3.1)."""

from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import FloatArray, check_working_array
from eigendecay.theory.checks import modes, number, positive, reals, square

Views = Literal["independent", "averaged", "identical"]


class Bounds(NamedTuple):
    """``lower[i] <= eigenvalues[i] <= upper[i]``, with the eigenvalues in decreasing order."""

    lower: FloatArray
    upper: FloatArray


def cross_correlation(first: ArrayLike, second: ArrayLike) -> FloatArray:
    """Eq 3 with its square root: ``C[i, j]`` correlates ``first[:, i]`` with ``second[:, j]``.

    The two views have shape (rows, features), with row ``n`` of each from the same input.

    >>> cross_correlation([[2.0], [-2.0]], [[2.0], [-2.0]]).round(12)
    array([[1.]])
    """
    left, right = _unit_columns("first", first), _unit_columns("second", second)
    if left.shape != right.shape:
        raise ValueError(f"the views must have one shape, got {left.shape} and {right.shape}")
    check_working_array("the correlation", rows=left.shape[1], columns=left.shape[1])
    return left.T @ right


def barlow_loss(correlation: ArrayLike, rho: float) -> float:
    """Eq 2: ``sum((1 - C[i, i])^2) + rho * sum(C[i, j]^2 for i != j)``.

    ``correlation`` is the square matrix ``C`` that `cross_correlation` gives.

    >>> barlow_loss([[1.0, 0.5], [0.5, 1.0]], rho=1.0)
    0.5
    """
    entries = square("correlation", correlation)
    identity = np.eye(len(entries))
    return float(np.sum(np.where(identity, 1, number("rho", rho)) * (entries - identity) ** 2))


def whitening_bound(
    loss: float, rho: float, variances: ArrayLike, views: Views = "independent"
) -> Bounds:
    """Where a population Barlow Twins ``loss`` confines the eigenvalues (Prop 3.1, corrected).

    The i-th eigenvalue lies between ``v_i (1 - down)`` and ``v_i (1 + up)``, where ``v_i`` is the
    i-th largest of the ``d`` single-view ``variances``. With ``f = (d - 1) / d``:

    - ``"independent"``: the loss compares two independent views, as in Eq 3, and the eigenvalues
      are those of one view. ``down^2 = loss max(1, 1/d + f/rho)``, ``up^2 = loss f (1/rho + d-1)``.
    - ``"averaged"``: the same loss, and the eigenvalues of the mean over all views. ``down`` is
      the same, and ``up^2 = loss f/rho``.
    - ``"identical"``: the two views are equal, as the proof supposes. Both squares are
      ``loss f/rho``.

    Equal variances attain every bound, except that the first ``down`` needs ``rho <= 1``.

    >>> whitening_bound(0.5, 1.0, [1.0, 1.0], views="identical")
    Bounds(lower=array([0.5, 0.5]), upper=array([1.5, 1.5]))
    """
    if views not in get_args(Views):
        raise ValueError(f"views must be one of {', '.join(get_args(Views))}, got {views!r}")
    loss, rho = number("loss", loss), number("rho", positive("rho", rho))
    ranked = np.sort(positive("variances", *modes(variances=variances)))[::-1]

    d = len(ranked)
    down = up = (d - 1) / (d * rho)
    if views != "identical":
        down = max(1, 1 / d + down)
    if views == "independent":
        up += (d - 1) ** 2 / d
    return Bounds(
        lower=ranked * max(0, 1 - np.sqrt(loss * down)),
        upper=ranked * min(d, 1 + np.sqrt(loss * up)),
    )


def _unit_columns(name: str, view: ArrayLike) -> FloatArray:
    rows = reals(name, view)
    spread = np.ptp(rows, axis=0)
    if (constant := np.flatnonzero(spread == 0)).size:
        raise ValueError(f"column {constant[0]} of {name} is constant, so it has no correlation")
    centred = (rows - rows.mean(axis=0)) / spread  # in this unit, squares stay within range
    unit: FloatArray = centred / np.linalg.norm(centred, axis=0)
    return unit
