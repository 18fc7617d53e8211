"""The population's spectrum and target, from what a sample measures without bias.

A sample spreads its eigenvalues, and each of its modes picks up target power by chance. But its
degrees of freedom and its leave-one-out error at a ridge ``n zeta`` are the population's at
``z = zeta / (1 - df / n)``. So the sample's values are adjusted until they reproduce both. If the
rows ran out before the modes did, power laws continue the spectrum and the target.
"""

from typing import NamedTuple

import numpy as np

from eigendecay.arrays import FloatArray, IntArray
from eigendecay.estimators.task.sample import Sample
from eigendecay.theory.leave_one_out import shares

LISTED = 20  # modes of a kernel, for each row of the sample
ROUNDING = 1e-12
TAIL_GROUPS = 100
TARGET_DECAYS = np.geomspace(0.1, 3, 30)
FITTED_RIDGES = 3  # The target's tail is fitted at the least z only, over a factor of about 5.


class Modes(NamedTuple):
    """``counts`` modes share each of ``values``. ``tail`` is the trace of all smaller ones."""

    values: FloatArray
    counts: IntArray
    tail: float = 0.0

    def degrees(self, z: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The sums of ``L`` and of ``L^2`` at each ``z``."""
        learnt = shares(self.values, z)
        return learnt @ self.counts + self.tail / z, np.square(learnt) @ self.counts

    def unlearnt(self, z: FloatArray) -> FloatArray:
        """``(1 - L)^2`` at each ``z``, with a last column of ones for the noise."""
        return np.asarray(z[:, None] / (np.append(self.values, 0) + z[:, None])) ** 2


def fitted_spectrum(sample: Sample) -> Modes:
    """Slide each eigenvalue by the gap in degrees of freedom that remains at its own scale."""
    (zeta, z), values = sample.ridges, sample.eigenvalues
    modes = _continued(sample) if sample.hides_modes else Modes(values, np.ones(len(values), int))
    df = shares(values, zeta).sum(axis=1)
    for _ in range(20):
        found, squares = modes.degrees(z)
        shift = ((df - found) / (found - squares)).clip(-0.5, 0.5)
        along = np.exp(np.interp(np.log(modes.values), np.log(z), shift))
        modes = Modes(modes.values * along, modes.counts, float(modes.tail * np.exp(shift[0])))
    return modes


def fitted_target(sample: Sample, modes: Modes, bias: FloatArray) -> FloatArray:
    """Each group's power and then the noise, such that ``bias`` is left unlearnt at each ``z``.

    Richardson-Lucy steps keep them all non-negative.
    """
    z, (n, rank) = sample.ridges[1], sample.modes.shape
    # More learning never adds bias. A rise at small z is the variance of rows of high leverage.
    bias = np.minimum.accumulate(bias[::-1])[::-1]
    if sample.hides_modes:
        power = _continued_power(modes, sample.power, z, bias)
    else:  # The classical correction: each mode gains noise / n by chance.
        explained = sample.power.sum() * (1 + ROUNDING)
        residual = max(np.square(sample.targets).sum() / n - explained, 0)
        noise = min(residual * n / (n - rank), bias[0]) if rank <= 0.9 * n else bias[0] / 2
        power = np.append(np.maximum(sample.power - noise / n, sample.power / 10), noise)
    relative = modes.unlearnt(z) / bias[:, None]
    total = relative.sum(axis=0)
    for _ in range(200):
        power = power * ((1 / (relative @ power)) @ relative) / total
    return power


def _continued(sample: Sample) -> Modes:
    """A first guess at the spectrum: the power law with the sample's slope at the least ``z``."""
    eigenvalues, dimension, (zeta, z) = sample.eigenvalues, sample.dimension, sample.ridges
    rank, learnt = len(eigenvalues), shares(eigenvalues, zeta[:1])[0]
    df, spread = learnt.sum(), learnt @ (1 - learnt)
    slope = spread / (1 - spread * (z[0] / zeta[0] - 1) / df)  # -d df / d log z
    alpha = float(np.clip(df / slope, 1 + 1e-6, 8))
    last = LISTED * rank if np.isinf(dimension) else dimension
    edges = np.geomspace(rank, last, TAIL_GROUPS).round().astype(np.int64)
    counts = np.diff(np.union1d(np.arange(rank), edges)).astype(np.int64)
    ranks = np.cumsum(counts) - (counts - 1) / 2
    knee = df * np.sinc(1 / alpha)  # the rank at which the eigenvalue is z
    values = z[0] * (knee / ranks) ** alpha
    # Smaller modes add to each of the sample's eigenvalues what they add to a ridge.
    head = eigenvalues - np.interp(eigenvalues, zeta, z - zeta)
    values[:rank] = np.clip(values[:rank], np.maximum(head, 0), eigenvalues)
    tail = values[-1] * last / (alpha - 1) if np.isinf(dimension) else 0.0
    return Modes(values, counts, float(tail))


def _continued_power(
    modes: Modes, sampled: FloatArray, z: FloatArray, bias: FloatArray
) -> FloatArray:
    """A first guess at each group's power and the noise: a power law that explains the last falls.

    Only the first tenth of the ``sampled`` powers stand out from chance, and are kept.
    """
    near = slice(FITTED_RIDGES)
    edges = np.append(0, np.cumsum(modes.counts)) + 1.0
    beyond = edges ** -TARGET_DECAYS[:, None]  # the power past each rank
    laws = -np.diff(beyond, append=0)
    curves = laws @ modes.unlearnt(z[near]).T
    falls, wanted = curves - curves[:, :1], bias[near] - bias[0]
    scales = (falls @ wanted / np.square(falls).sum(axis=1)).clip(0, bias[0] / curves[:, 0])
    best = np.square(scales[:, None] * falls - wanted).sum(axis=1).argmin()
    power = scales[best] * laws[best]
    power[-1] += bias[0] - scales[best] * curves[best, 0]
    head = len(sampled) // 10
    power[:head] = sampled[:head]
    return np.asarray(np.maximum(power, 0))
