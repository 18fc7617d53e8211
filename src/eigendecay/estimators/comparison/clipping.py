"""Limits on how far a fitted map may throw the rows that it was not fitted on.

A column that is rarely active, such as a border pixel, can have almost no variance in the fitted
rows. Standardising and PMP then make a new row thousands of times too long, and that one row
decides the mean squared error. Both limits lie beyond what the fitted rows can reach.
"""

import numpy as np

from eigendecay.arrays import Array
from eigendecay.estimators.spectrum.covariance import Spectrum
from eigendecay.estimators.spectrum.gains import safe_gains

LONGEST = 10  # times the median squared length


def clip_columns(Z: Array, spectrum: Spectrum) -> bool:
    """Keep standardised values within the root of the fitted rows. Say whether any was changed."""
    limit = float(np.sqrt(spectrum.moments.count))
    if not spectrum.standardize or max(Z.max(), -Z.min()) <= limit:
        return False
    np.clip(Z, -limit, limit, out=Z)
    return True


def clip_rows(Z: Array, spectrum: Spectrum, pool: int) -> bool:
    """Shorten rows of principal coordinates that whitening would leave far longer than the rest.

    The first ``pool`` rows set the limit. Say whether any row was changed.
    """
    weights = safe_gains(spectrum, 0, base_rank=1) ** 2 / spectrum.eigenvalues[0]
    squares = np.square(Z) @ weights.astype(Z.dtype)
    limit = max(spectrum.moments.count, LONGEST * float(np.median(squares[:pool])))
    long = squares > limit
    Z[long] *= np.sqrt(limit / squares[long, None])
    return bool(long.any())
