"""The plane through three inputs (Muthivhi & van Zyl, Eq 9-14 of the supplement)."""

import numpy as np
import sympy as sp
from hypothesis import strategies as st
from numpy.random import Generator

from eigendecay.theory.claims.checks import Scores, Steps, Symbolic, near, require
from eigendecay.theory.claims.record import Claim
from eigendecay.theory.claims.strategies import frame, generators, magnitudes
from eigendecay.theory.plane import plane_through

CORNERS = (sp.Matrix([0, 0]), sp.Matrix([2, 0]), sp.Matrix([0, 2]))

circumcentre = Claim(
    "circumcentre",
    printed="The circumcentre's coefficients solve M beta = b/2, with b half the squared sides, "
    "and Gram-Schmidt on two radii gives the plane's basis.",
    corrected="Halve once, not twice: the printed system gives the midpoint of x_0 and the centre. "
    "The two radii are parallel if the angle at x_0 is right, so orthonormalise the sides.",
)


@circumcentre.derivation("general")
def one_half_makes_the_distances_equal() -> Steps:
    """In any dimension, M beta = (|v_1|^2, |v_2|^2)/2 makes the three distances equal."""
    p, q, r = sp.symbols("p q r")
    gram = sp.Matrix([[p, q], [q, r]])
    centre = gram.solve(sp.Matrix([p, r]) / 2)
    for corner in (sp.Matrix([1, 0]), sp.Matrix([0, 1])):
        yield (centre - corner).T * gram * (centre - corner) - centre.T * gram * centre


@circumcentre.for_all(
    d=st.integers(2, 64),
    radius=magnitudes(1e-6, 1e6),
    arc=st.just(np.pi) | magnitudes(1e-2, 6),
    place=st.floats(0.01, 0.99),
    rng=generators,
)
def the_circle_is_found_again(
    d: int, radius: float, arc: float, place: float, rng: Generator
) -> Scores:
    """plane_through recovers a circle from three of its points, thin and right triangles too."""
    centre, basis = radius * rng.standard_normal(d), frame(rng, d, 2)
    angles = rng.permutation([0, arc, arc * place])
    corners = centre + radius * np.column_stack([np.cos(angles), np.sin(angles)]) @ basis.T
    plane, tolerance = plane_through(*corners), 1e-12 * radius / (arc**2 * place * (1 - place) / 40)
    yield near(plane.centre, centre, tolerance)
    yield near(plane.radius, radius, tolerance)
    yield near(plane.basis.T @ plane.basis, np.eye(2), 1e-13)
    yield near(plane.centre + plane.points @ plane.basis.T, corners, 1e-12 * radius)


@circumcentre.counterexample("false")
def the_printed_centre_is_too_near() -> Symbolic:
    """For (0, 0), (2, 0) and (0, 2), the printed centre would have to be as far from the first
    corner as from the second.
    """
    x0, x1, x2 = CORNERS
    sides = sp.Matrix.hstack(x1 - x0, x2 - x0)
    gram = sides.T * sides
    b = gram.diagonal().T / 2
    centre = x0 + sides * gram.solve(b / 2)
    return sp.Eq((centre - x0).norm(), (centre - x1).norm(), evaluate=False)


@circumcentre.counterexample("conditional")
def a_right_angle_leaves_no_second_axis() -> Symbolic:
    """With that triangle's true centre, Eq 12 would have to give a vector of positive length."""
    w0, w1, w2 = (corner - sp.Matrix([1, 1]) for corner in CORNERS)
    require(w0.norm() - w1.norm(), w0.norm() - w2.norm())
    return sp.Gt((w2 - w2.dot(w1) / w1.dot(w1) * w1).norm(), 0, evaluate=False)
