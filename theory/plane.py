"""The plane through three inputs, centred on their circumcentre (Muthivhi & van Zyl, Eq 9-14)."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import FloatArray, finite, matrix


@dataclass(frozen=True, eq=False)
class Plane:
    """A plane through three inputs. The input at coordinates ``p`` is ``centre + basis @ p``.

    ``centre`` (d,) is at the distance ``radius`` from each input, ``basis`` (d, 2) has orthonormal
    columns, and ``points`` (3, 2) holds the coordinates of the three inputs.
    """

    centre: FloatArray
    basis: FloatArray
    radius: float
    points: FloatArray


def plane_through(x0: ArrayLike, x1: ArrayLike, x2: ArrayLike) -> Plane:
    """The plane through three inputs of one shape, each flattened to ``d`` numbers.

    As in Eq 12, the first axis points from the centre to ``x1`` and the second to the side of
    ``x2``. The sides of the triangle are orthonormalised, not its radii, so a right angle at ``x0``
    is no special case.

    >>> plane_through([0, 0], [2, 0], [0, 2]).centre.round(12)
    array([1., 1.])
    """
    inputs = [np.asarray(x) for x in (x0, x1, x2)]
    if len(shapes := {x.shape for x in inputs}) > 1:
        raise ValueError(f"the three inputs must have one shape, got {sorted(shapes)}")
    name = "the stack of x0, x1 and x2"
    given = finite(name, matrix(name, [x.ravel() for x in inputs]))
    corners = given.astype(np.float64)
    for i, j in combinations(range(3), 2):
        if np.array_equal(corners[i], corners[j]):
            raise ValueError(f"x{i} and x{j} are the same input: a plane needs three that differ")

    unit = np.abs(corners).max()  # working in this unit keeps squares from overflowing
    frame, triangle = np.linalg.qr((corners[1:] - corners[0]).T / unit)
    rounding = np.finfo(np.float32 if given.dtype == np.float32 else np.float64).eps
    blur = 8 * rounding * np.linalg.norm(corners / unit, axis=1).max()
    if len(triangle) < 2 or np.linalg.svd(triangle, compute_uv=False)[-1] <= blur:
        raise ValueError("the three inputs lie on one line, up to rounding, so they span no plane")

    centre = np.linalg.solve(triangle.T, np.sum(triangle**2, axis=0) / 2)
    radii = np.vstack([np.zeros(2), triangle.T]) - centre
    radius = np.linalg.norm(centre)
    first = radii[1] / radius
    second = np.array([-first[1], first[0]])
    axes = np.column_stack([first, second if radii[2] @ second >= 0 else -second])
    return Plane(
        centre=corners[0] + unit * (frame @ centre),
        basis=frame @ axes,
        radius=float(unit * radius),
        points=unit * (radii @ axes),
    )
