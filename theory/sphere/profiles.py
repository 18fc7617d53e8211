"""A kernel's profile: its value on two unit vectors, as a function of their cosine.

The named profiles are those of ``theory.kernels``, continued to complex cosines.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from eigendecay.arrays import Array, FloatArray
from eigendecay.theory.checks import number, positive, whole
from eigendecay.theory.kernels import _relu_layer

Profile = Callable[[Array], Array]


def profile_of(kernel: str | Profile, depth: int, bandwidth: float) -> Profile:
    """The profile with this name and these settings, or ``kernel`` itself if it is a function."""
    layers, unit = whole("depth", depth, 0), number("bandwidth", positive("bandwidth", bandwidth))
    named: dict[str, Profile] = {
        "linear": lambda cosine: cosine,
        "rbf": lambda cosine: np.exp((cosine - 1) / unit / unit),
        "laplace": lambda cosine: np.exp(-np.sqrt(2 - 2 * cosine) / unit),
        "nngp": partial(_relu, depth=layers, tangent=False),
        "ntk": partial(_relu, depth=layers, tangent=True),
    }
    if not callable(kernel) and not (isinstance(kernel, str) and kernel in named):
        raise ValueError(f"kernel must be a function of the cosine or one of {', '.join(named)}")
    if layers != 1 and kernel not in ("nngp", "ntk"):
        raise ValueError("depth applies only to the kernels named 'nngp' and 'ntk'")
    if unit != 1 and kernel not in ("rbf", "laplace"):
        raise ValueError("bandwidth applies only to the kernels named 'rbf' and 'laplace'")
    return kernel if callable(kernel) else named[kernel]


def real_values(profile: Profile, cosines: FloatArray) -> FloatArray:
    """The profile at these cosines, once it is known to give one finite real number for each."""
    values = np.asarray(profile(cosines.copy()))
    if values.shape != cosines.shape or values.dtype.kind not in "biuf":
        raise ValueError("kernel must map an array of cosines to real numbers of the same shape")
    if not (good := np.isfinite(values)).all():
        raise ValueError(f"kernel gave {values[~good][0]} at the cosine {cosines[~good][0]:.17g}")
    return values.astype(np.float64)


def _relu(cosine: Array, depth: int, tangent: bool) -> Array:
    covariance = total = cosine
    for _ in range(depth):
        covariance, slope = _relu_layer(covariance)
        total = covariance + slope * total
    return total if tangent else covariance
