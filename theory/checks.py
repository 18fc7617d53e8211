"""Checks on the arguments of the theory's functions."""

from numbers import Integral

from numpy.typing import ArrayLike

from eigendecay.arrays import FloatArray, nonnegative


def positive(name: str, value: ArrayLike) -> FloatArray:
    """``value`` in float64, once every entry is known to be finite and above 0."""
    array = nonnegative(name, value)
    if not array.all():
        raise ValueError(f"{name} must be positive, got 0")
    return array


def whole(name: str, value: int, least: int) -> None:
    """Raise unless ``value`` is an integer no smaller than ``least``."""
    if not isinstance(value, Integral) or value < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, got {value}")


def modes(**vectors: ArrayLike) -> list[FloatArray]:
    """The named vectors, once each is known to hold one non-negative number for every mode."""
    arrays = [nonnegative(name, vector) for name, vector in vectors.items()]
    shapes = [array.shape for array in arrays]
    if len(set(shapes)) > 1 or arrays[0].ndim != 1 or not arrays[0].size:
        got = " and ".join(map(str, shapes))
        raise ValueError(f"{' and '.join(vectors)} must hold one number a mode, got shape {got}")
    return arrays
