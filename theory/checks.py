"""Checks on the arguments of the theory's functions, and of the simulations."""

import sys
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import FloatArray, finite, matrix, nonnegative


def positive(name: str, value: ArrayLike) -> FloatArray:
    """``value`` in float64, once every entry is known to be finite and above 0."""
    array = nonnegative(name, value)
    if not array.all():
        raise ValueError(f"{name} must be positive, got 0")
    return array


def number(name: str, value: ArrayLike) -> float:
    """``value`` as one finite number that is at least 0."""
    array = nonnegative(name, value)
    if array.ndim:
        raise ValueError(f"{name} must be one number, got shape {array.shape}")
    return float(array)


def whole(name: str, value: float, least: int) -> int:
    """``value`` as an integer no smaller than ``least``. It may be written as a float, like 1e6."""
    if not (isinstance(value, Real) and least <= value <= sys.float_info.max and value % 1 == 0):
        raise ValueError(f"{name} must be a whole number of at least {least}, got {value}")
    return int(value)


def reals(name: str, value: ArrayLike) -> FloatArray:
    """``value`` as a matrix of finite float64."""
    return finite(name, matrix(name, value)).astype(np.float64, copy=False)


def square(name: str, value: ArrayLike, size: int | None = None) -> FloatArray:
    """``value`` as a square matrix of finite float64, with ``size`` rows if that is given."""
    entries = reals(name, value)
    size = size or len(entries)
    if entries.shape != (size, size):
        raise ValueError(f"{name} must be square, {size} x {size}, got shape {entries.shape}")
    return entries


def modes(**vectors: ArrayLike) -> list[FloatArray]:
    """The named vectors, once each is known to hold one non-negative number for every mode."""
    arrays = [nonnegative(name, vector) for name, vector in vectors.items()]
    shapes = [array.shape for array in arrays]
    if len(set(shapes)) > 1 or arrays[0].ndim != 1 or not arrays[0].size:
        got = " and ".join(map(str, shapes))
        raise ValueError(f"{' and '.join(vectors)} must hold one number a mode, got shape {got}")
    return arrays


def checked_task(
    eigenvalues: ArrayLike, target_power: ArrayLike, noise: ArrayLike = 0.0
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Eigenvalues (modes,), target power (modes, outputs) and noise (outputs,)."""
    (spectrum,) = modes(eigenvalues=eigenvalues)
    power, variance = nonnegative("target_power", target_power), nonnegative("noise", noise)
    d = len(spectrum)
    if power.ndim not in (1, 2) or len(power) != d or not power.size:
        raise ValueError(
            f"target_power must have shape ({d},) or ({d}, outputs), got {power.shape}"
        )
    power = power.reshape(d, -1)
    if variance.shape not in ((), power.shape[1:]):
        raise ValueError(f"noise must be one number, or one for each of {power.shape[1]} outputs")
    return spectrum, power, np.broadcast_to(variance, power.shape[1])


def multiplicities_of(eigenvalues: FloatArray, multiplicities: ArrayLike | None) -> FloatArray:
    """How many modes share each eigenvalue, in float64. By default it is one."""
    if multiplicities is None:
        return np.broadcast_to(1.0, eigenvalues.shape)
    counts = modes(eigenvalues=eigenvalues, multiplicities=multiplicities)[1]
    if (bad := (counts < 1) | (counts % 1 > 0)).any():
        raise ValueError(f"multiplicities must be whole numbers from 1, got {counts[bad][0]:g}")
    with np.errstate(over="ignore"):
        if np.isinf(eigenvalues @ counts):
            raise ValueError("the sum of eigenvalues times multiplicities leaves float64's range")
    return counts
