"""A dot-product kernel's eigenvalues by degree, and its learning curve."""

from dataclasses import dataclass, replace
from math import comb

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import Array, FloatArray, nonnegative
from eigendecay.theory.checks import number, whole
from eigendecay.theory.curves import LearningCurve, learning_curve
from eigendecay.theory.sphere.profiles import Profile, profile_of, real_values
from eigendecay.theory.sphere.quadrature import EPSILON, MARGIN, Estimate, by_quadrature
from eigendecay.theory.sphere.series import by_series

USUAL_DEGREE, MAX_DEGREE = 64, 5000
MAX_DIMENSION = 10**12
MAX_MULTIPLICITY = 1e270  # It leaves room in float64 for the eigenvalue, and for two more degrees.
RESOLVED = 1e-6  # of the trace: the most error that a degree's trace may have
ENOUGH = 1e-10  # a relative error that more terms need not improve on
TERMS = (2**9, 2**12, 2**16)
TAIL_EFFECT = 0.01  # the most that a curve may depend on how the tail is spread


@dataclass(frozen=True, eq=False)
class SphereSpectrum:
    """A kernel's spectrum on the unit sphere in R^``dimension``. Entry ``k`` is for degree ``k``.

    ``multiplicities[k]``, an exact Python integer, counts the harmonics that share
    ``eigenvalues[k]``. ``errors[k]`` estimates that eigenvalue's numerical error, and an eigenvalue
    within its error of 0 is given as 0. ``tail`` is the trace left in all higher degrees, so
    ``traces.sum() + tail`` is the kernel at a cosine of 1.
    """

    dimension: int
    eigenvalues: FloatArray
    multiplicities: Array
    errors: FloatArray
    tail: float

    @property
    def traces(self) -> FloatArray:
        """Each degree's eigenvalue times its multiplicity."""
        return np.asarray(self.eigenvalues * self.multiplicities.astype(np.float64))

    def learning_curve(
        self, target_power: ArrayLike, sizes: ArrayLike, ridge: float = 1.0, noise: ArrayLike = 0.0
    ) -> LearningCurve:
        """`eigendecay.theory.learning_curve` for this kernel, with a column for each degree.

        ``target_power[k]`` is the target's total power in degree ``k``, and 0 past its end. The
        ``tail`` is added to the ridge, which is how modes act until they are learnt. If a size
        could learn enough of them to move the error by 1%, this asks for a higher ``max_degree``.
        """
        given, kept = np.atleast_1d(nonnegative("target_power", target_power)), len(self.errors)
        if len(given) > kept:
            raise ValueError(
                f"target_power runs to degree {len(given) - 1}, but max_degree is {kept - 1}"
            )
        power = np.zeros((kept + 1, *given.shape[1:]))
        power[: len(given)] = given
        counts, penalty = self.multiplicities, number("ridge", ridge) + self.tail
        curve = learning_curve(
            self.eigenvalues, power[:-1], sizes, penalty, noise, multiplicities=counts
        )
        # At the other extreme, the whole tail is in the next degree, where it is easiest to learn.
        following = multiplicity(self.dimension, kept)
        spectrum = np.append(self.eigenvalues, self.tail / following)
        other = learning_curve(
            spectrum, power, sizes, ridge, noise, multiplicities=np.append(counts, following)
        )
        if (unsure := ~np.isclose(other.error, curve.error, TAIL_EFFECT, atol=0)).any():
            raise ValueError(
                f"{curve.sizes[unsure].min():g} rows may learn degrees above {kept - 1}: give"
                " sphere_spectrum a higher max_degree"
            )
        return replace(curve, t=curve.t + self.tail)


def sphere_spectrum(
    kernel: str | Profile,
    dimension: int,
    max_degree: int | None = None,
    *,
    depth: int = 1,
    bandwidth: float = 1.0,
) -> SphereSpectrum:
    """The spectrum of a dot-product kernel, for inputs uniform on the unit sphere in R^dimension.

    ``kernel`` is "ntk" or "nngp" (ReLU, with ``depth`` hidden layers), "rbf" or "laplace" (with a
    ``bandwidth``), "linear", or a function of an array of cosines. The result covers the degrees
    from 0 to ``max_degree``. By default that is 64, or the last that float64 can resolve.

    The Funk-Hecke integral resolves the degrees with up to about 1e18 harmonics. The rest come from
    the kernel's Taylor series, so for those a function must also take complex cosines, as plain
    numpy formulas do.

    >>> spectrum = sphere_spectrum(lambda cosine: (1 + cosine) ** 2, dimension=3, max_degree=3)
    >>> spectrum.traces.round(4), spectrum.multiplicities.tolist(), spectrum.tail
    (array([1.3333, 2.    , 0.6667, 0.    ]), [1, 3, 5, 7], 0.0)
    >>> ntk = sphere_spectrum("ntk", dimension=1000, depth=2)
    >>> ntk.learning_curve([0, 1, 1, 1], sizes=[10, 1e5, 1e8, 1e12], ridge=0).error.round(1)
    array([3.2, 1.9, 0.8, 0. ])
    """
    profile, d = profile_of(kernel, depth, bandwidth), whole("dimension", dimension, 2)
    last = USUAL_DEGREE if max_degree is None else whole("max_degree", max_degree, 0)
    if d > MAX_DIMENSION or last > MAX_DEGREE:
        raise ValueError(f"the limits are dimension {MAX_DIMENSION:,}, max_degree {MAX_DEGREE:,}")
    exact = [1]
    while len(exact) < 3 or (len(exact) < last + 3 and exact[-2] <= MAX_MULTIPLICITY):
        exact.append(multiplicity(d, len(exact)))
    counts, trace = np.array(exact, np.float64), float(real_values(profile, np.ones(1))[0])

    value, error = _traces(profile, trace, d, counts)
    _check_semidefinite(value, error, trace, d)
    value = np.where(value > error, value, 0.0)
    kept = int(np.cumprod(error[:-2] <= RESOLVED * trace).sum())
    if not kept:
        raise ValueError("kernel is too rough or too noisy to integrate. Does it work in float64?")
    if max_degree is not None and kept <= last:
        hint = "" if kept == len(exact) - 2 else ", or a kernel that is named or analytic"
        raise ValueError(
            f"float64 cannot resolve degree {kept} in dimension {d:,}: use a max_degree up to"
            f" {kept - 1}{hint}"
        )
    tail = trace - value[:kept].sum()
    if tail <= error[:kept].sum() + 4 * EPSILON * trace:  # The next two degrees say more.
        tail = value[kept : kept + 2].sum()
    eigenvalues, errors = value[:kept] / counts[:kept], error[:kept] / counts[:kept]
    return SphereSpectrum(d, eigenvalues, np.array(exact[:kept], object), errors, float(tail))


def multiplicity(dimension: int, degree: int) -> int:
    """The number of spherical harmonics of this degree on the sphere in R^``dimension``."""
    top = dimension + degree
    return comb(top - 1, degree) - (comb(top - 3, degree - 2) if degree > 1 else 0)


def _traces(profile: Profile, trace: float, dimension: int, counts: FloatArray) -> Estimate:
    """Each degree's trace, from the integral or the series, whichever is the more accurate."""
    best, cut = by_quadrature(profile, dimension, counts), np.full(len(counts), np.inf)
    for terms in (terms for terms in TERMS if terms > 2 * len(counts)):
        # A degree that the kernel lacks is judged by its neighbour.
        known = np.maximum(best.value - best.error, 0)
        scale = np.maximum(known, np.append(trace, known[:-1]))
        if ((best.error <= ENOUGH * scale) | (cut <= best.error / 2)).all():
            break
        found = by_series(profile, trace, dimension, len(counts), terms)
        if found is None or not found[0].agrees_with(best):
            break
        best, cut = best.improved_by(found[0]), found[1]
    return best


def _check_semidefinite(value: FloatArray, error: FloatArray, trace: float, d: int) -> None:
    slack = MARGIN * error + 1e-12 * abs(trace)
    if (negative := value < -slack).any():
        reason = f"degree {negative.argmax()} has a negative eigenvalue"
    elif (value - slack).cumsum().max() > trace:
        reason = "its first degrees hold more than its value at a cosine of 1"
    else:
        return
    raise ValueError(f"kernel is not positive semi-definite in dimension {d:,}: {reason}")
