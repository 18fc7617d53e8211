"""He & Ozay's Eq 6, integrated numerically."""

from collections.abc import Sequence
from itertools import count

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import solve_ivp

from eigendecay.arrays import FloatArray, check_working_array, nonnegative
from eigendecay.theory.checks import number
from eigendecay.theory.deep_linear import Gradient, checked_layers, flat_velocity, unflatten

# A Jacobian takes one evaluation a weight, and a flow that goes well needs a hundred or so of them.
EVALUATIONS, EVALUATIONS_A_WEIGHT = 100_000, 1000


def gradient_flow(
    weights: Sequence[ArrayLike], gradient: Gradient, decay: float, times: ArrayLike
) -> list[list[FloatArray]]:
    """The layers at each of ``times``, along Eq 6 from ``weights`` at time 0.

    ``weights`` lists the layers, each of shape (outputs, inputs). ``gradient`` maps the end-to-end
    matrix to the loss's gradient, and ``decay`` is the paper's eta. The flow is stiff when that is
    small, and the implicit solver that this calls for suits up to about a thousand weights.

    Under a loss that ignores scale, such as `barlow_gradient`'s, the weights shrink without end and
    the flow gets ever stiffer. From weights near 1, it is given up near ``decay * time = 10``.

    >>> gradient_flow([[[1.0]]], lambda A: 0 * A, decay=np.log(2), times=[1])[0][0].round(6)
    array([[0.5]])
    """
    layers, decay = checked_layers(weights), number("decay", decay)
    stops = nonnegative("times", times)
    if stops.ndim != 1 or not stops.any() or (np.diff(stops) <= 0).any():
        raise ValueError("times must be a list that increases to a time after 0")
    start = np.concatenate(layers, axis=None)
    check_working_array("the flow's Jacobian", weights=len(start), velocities=len(start))
    check_working_array("the path", times=len(stops), weights=len(start))
    calls, most = count(), EVALUATIONS + EVALUATIONS_A_WEIGHT * len(start)

    def velocity(time: float, flat: FloatArray) -> FloatArray:
        if next(calls) > most:
            raise ValueError(f"the flow is too stiff to follow past time {time:.3g}: end it sooner")
        moves = flat_velocity(flat, layers, gradient, decay)
        if not np.isfinite(moves).all():
            raise ValueError(f"the loss's gradient is not finite at time {time:g}")
        return moves

    tolerances = {"rtol": 1e-9, "atol": 1e-13 * (np.abs(start).max() or 1)}
    path = solve_ivp(velocity, (0, stops[-1]), start, "LSODA", stops, **tolerances)
    if not path.success:
        raise ValueError(f"the flow could not be integrated: {path.message}")
    return [unflatten(state, layers) for state in path.y.T]
