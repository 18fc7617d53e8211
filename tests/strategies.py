"""Strategies for the tests. Those that `eigendecay verify` needs are installed with the package."""

import numpy as np
from hypothesis import strategies as st

from eigendecay.theory.claims.strategies import frame, generators, spectra


@st.composite
def covariances(draw, size, decades=12, deficient=True):
    """A covariance matrix with a drawn spectrum, in a random basis."""
    root = frame(draw(generators), size, size) * np.sqrt(draw(spectra(size, decades, deficient)))
    return root @ root.T
