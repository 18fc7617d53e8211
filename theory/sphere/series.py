"""Each degree's trace from the profile's Taylor series, which is accurate in high dimension.

The power ``t^n`` shares its unit trace among the degrees ``n, n - 2, ...`` in closed form. If a
kernel is positive semi-definite in every dimension, its Taylor coefficients are not negative
(Schoenberg, 1942), so nothing cancels. The coefficients come from Cauchy's integral.
"""

import warnings

import numpy as np

from eigendecay.arrays import FloatArray
from eigendecay.theory.sphere.profiles import Profile
from eigendecay.theory.sphere.quadrature import EPSILON, Estimate

POINTS = 1024  # on each circle but the first
OUTWARDS, INWARDS = 2 ** (np.arange(1, 21) / 2), 4.0 ** -np.arange(1, 6)
ANALYTIC = 1e-13  # of the largest value on a circle: the most that negative powers may hold


def by_series(
    profile: Profile, trace: float, dimension: int, degrees: int, terms: int
) -> tuple[Estimate, FloatArray] | None:
    """The traces of the first ``degrees``, and the part of their error that more ``terms`` cut.

    It is None unless the profile takes complex numbers and is analytic in the unit disc.
    """
    if (series := _taylor(profile, terms)) is None:
        return None
    sizes = np.abs(series.value)
    left = abs(trace - series.value.sum())
    beyond = left if left > 1e-11 * trace else (sizes + series.error)[terms // 2 :].sum()
    columns = np.array([series.value, series.error + 32 * EPSILON * sizes])
    found, cut = np.empty((2, degrees)), np.empty(degrees)
    own = 1.0  # the share of t^k that degree k has
    for k in range(degrees):
        n = np.arange(k, terms - 2, 2.0)
        ratios = (n + 1) * (n + 2) / ((n - k + 2) * (n + k + dimension))
        shares = np.cumprod(np.append(own, ratios))
        found[:, k] = columns[:, k::2] @ shares
        cut[k] = beyond * (shares[-1] if ratios[-1] < 1 else 1.0)
        own *= (k + dimension - 2) / (2 * k + dimension - 2) if k else 1.0
    return Estimate(found[0], found[1] + cut), cut


def _taylor(profile: Profile, terms: int) -> Estimate | None:
    """The first coefficients, each from the circle on which rounding hurts it least.

    One circle lies just inside the unit circle, where the kinks are. Wider and narrower ones give
    all their digits to coefficients far below the largest, such as the RBF kernel's.
    """
    if (best := _on_circle(profile, np.exp(-4.5 / terms), 8 * terms, terms)) is None:
        return None
    for radii in (OUTWARDS, INWARDS):
        for radius in radii:
            found = _on_circle(profile, radius, POINTS, terms)
            if found is None or not found.agrees_with(best):
                break
            best = best.improved_by(found)
    return best


def _on_circle(profile: Profile, radius: float, points: int, terms: int) -> Estimate | None:
    """Cauchy's integral by the FFT, or None if the profile is not analytic within the circle."""
    half = radius * np.exp(-2j * np.pi / points * np.arange(points // 2 + 1))
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            values = np.asarray(profile(half), complex)
            scaled = np.fft.irfft(values, points)
    except Exception:  # A function written for real numbers may fail in any way.
        return None
    largest, stray = np.abs(values).max(), np.abs(scaled[-points // 8 :]).max()
    if not stray <= ANALYTIC * largest < np.inf or not largest:
        return None
    scaled = np.pad(scaled[:terms], (0, max(terms - points, 0)))
    noise = 4 * stray + EPSILON * (np.abs(values).mean() / np.sqrt(points) + np.abs(scaled))
    # In logarithms, as radius^-n may leave float64. Past e^500, the error rules a term out anyway.
    gains = -np.log(radius) * np.arange(terms)
    with np.errstate(divide="ignore"):
        size, error = np.exp(np.minimum(np.log([np.abs(scaled), noise]) + gains, 500))
    return Estimate(np.sign(scaled) * size, error)
