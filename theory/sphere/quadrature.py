"""Each degree's trace by the Funk-Hecke integral, which works for any profile.

It is taken over the angle, in which the ReLU and Laplace kernels are smooth. The integrand
oscillates, so rounding grows as the root of the degree's multiplicity.
"""

from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import leggauss

from eigendecay.arrays import FloatArray
from eigendecay.theory.sphere.profiles import Profile, real_values

EPSILON = float(np.finfo(np.float64).eps)
NODES, WEIGHTS = leggauss(24)
REACH = 26  # standard deviations of the cosine, past which every integrand is negligible
MARGIN = 100  # Errors are estimates. Only a gap this many times larger means anything.
MOST_WORK = 2**23  # nodes times degrees, past which the panels are not halved again


class Estimate(NamedTuple):
    value: FloatArray
    error: FloatArray

    def agrees_with(self, other: "Estimate") -> bool:
        return bool((np.abs(self.value - other.value) <= MARGIN * (self.error + other.error)).all())

    def improved_by(self, other: "Estimate") -> "Estimate":
        """Entry by entry, whichever has the smaller error."""
        return Estimate(*np.where(other.error < self.error, other, self))


def by_quadrature(profile: Profile, dimension: int, counts: FloatArray) -> Estimate:
    """The traces of the degrees whose multiplicities are ``counts``.

    The panels are halved until that changes no more than rounding does.
    """
    panels = 8 + len(counts) // 8
    coarse = _coefficients(profile, dimension, len(counts), panels)
    while True:
        panels *= 2
        fine = _coefficients(profile, dimension, len(counts), panels)
        change = np.abs(fine.value - coarse.value)
        if (change <= 8 * fine.error).all() or 2 * panels * len(NODES) * len(counts) > MOST_WORK:
            return Estimate(fine.value * np.sqrt(counts), (change + fine.error) * np.sqrt(counts))
        coarse = fine


def _coefficients(profile: Profile, d: int, degrees: int, panels: int) -> Estimate:
    """The profile's coefficients on the orthonormal polynomials of the cosine, and rounding."""
    cosines, weights = _rule(d, panels)
    values = real_values(profile, cosines)
    k = np.arange(2.0, degrees + 1)
    links = np.sqrt([0, 1 / d, *(k / (2 * k + d - 2) * (k + d - 3) / (2 * k + d - 4))])
    found, sizes = np.empty((2, degrees))
    # The three-term recurrence runs on polynomial times weight, which cannot overflow.
    before, now = np.zeros_like(weights), weights
    for degree in range(degrees):
        terms = now * values
        found[degree], sizes[degree] = terms.sum(), np.abs(terms).sum()
        before, now = now, (cosines * now - links[degree] * before) / links[degree + 1]
    rounding = EPSILON * sizes * np.sqrt(np.arange(16, degrees + 16))
    return Estimate(found, rounding + np.exp(-(REACH**2) / 4) * np.abs(values).max())


def _rule(d: int, panels: int) -> tuple[FloatArray, FloatArray]:
    """Cosines and weights for the law of one coordinate, from ``panels`` on each hemisphere."""
    reach = min(np.pi / 2, REACH / np.sqrt(max(d - 2, 1.0)))
    edges = np.linspace(0, reach, panels + 1)
    if reach == np.pi / 2:  # Panels shrink towards the pole, where a narrow kernel lives.
        edges = np.concatenate([edges[:-1], reach - edges[1] / 4.0 ** np.arange(1, 12), [reach]])
    halves = np.diff(edges)[:, None] / 2
    latitudes = (edges[:-1, None] + halves * (1 + NODES)).ravel()
    cosines = np.sin(latitudes)
    equatorial = np.log1p(-np.square(np.minimum(cosines, 0.5))) / 2
    log_radii = np.where(cosines < 0.5, equatorial, np.log(np.cos(latitudes)))
    weights = (halves * WEIGHTS).ravel() * np.exp((d - 2) * log_radii)
    return np.concatenate([-cosines, cosines]), np.tile(weights / weights.sum() / 2, 2)
