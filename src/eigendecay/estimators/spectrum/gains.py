"""PMP's gains for a sample, whose smallest eigenvalues may be far below what new rows will show."""

import numpy as np

from eigendecay.arrays import FloatArray
from eigendecay.estimators.spectrum.covariance import Spectrum
from eigendecay.theory.pmp import pmp_gains


def safe_gains(spectrum: Spectrum, beta: float | None, base_rank: int = 10) -> FloatArray:
    """PMP's gain on each mode that is not null. With no exponent, every gain is 1.

    From two rows per mode these are the paper's gains. With fewer, no mode is amplified as if its
    eigenvalue were below the ``reliable_floor``.
    """
    values = spectrum.eigenvalues[: spectrum.rank]
    if beta is None or not len(values):
        return np.ones(len(values))
    gains = pmp_gains(values, beta, base_rank)
    trusted = np.minimum(values / reliable_floor(values, spectrum.moments.count), 1)
    return np.minimum(gains, np.maximum(gains * np.sqrt(trusted), 1))


def reliable_floor(eigenvalues: FloatArray, rows: int) -> float:
    """The level at which ``sum(min(1, eigenvalues / level))`` is half the rows, or the least one.

    Whitening that many degrees of freedom leaves new rows about twice the fitted rows' variance.

    >>> reliable_floor(np.array([9.0, 2.0, 1.0, 1.0]), rows=6)
    2.0
    """
    if rows >= 2 * len(eigenvalues):
        return float(eigenvalues[-1])
    above = np.arange((rows + 1) // 2)
    tails = np.cumsum(eigenvalues[::-1])[::-1]
    return float(np.min(tails[above] / (rows / 2 - above)))
