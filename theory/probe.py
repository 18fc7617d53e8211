"""The linear probe and its kernel (Eq 1, 4, 5 and 16)."""

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import FloatArray
from eigendecay.theory.checks import number, reals, whole


def weight_decay(ridge: float, size: int, outputs: int = 1) -> float:
    """The ``weight_decay`` with which torch's SGD minimises Eq 1 on ``size`` labelled rows.

    Leave ``outputs`` at 1 for a loss that averages over rows alone, as cross-entropy does. For
    ``mse_loss``, which averages over the outputs too, give their number.

    >>> weight_decay(ridge=3.0, size=20)
    0.3
    """
    return 2 * number("ridge", ridge) / (whole("size", size, 1) * whole("outputs", outputs, 1))


def kernel_modes(features: ArrayLike) -> tuple[FloatArray, FloatArray]:
    """The eigenvalues of Eq 4's kernel, largest first, and the axes (columns) of its modes.

    ``features`` has shape (rows, features), and there are as many modes as the smaller of the two.
    They are those of the second moment of the rows, which is their covariance only if centred.

    >>> kernel_modes([[2.0], [2.0]])[0]
    array([4.])
    """
    rows = reals("features", features)
    triangle = np.linalg.qr(rows, mode="r")  # It has the same modes, and far fewer left vectors.
    _, singular_values, axes = np.linalg.svd(triangle, full_matrices=False)
    return singular_values**2 / len(rows), axes.T


def mode_errors(features: ArrayLike, weight_error: ArrayLike) -> FloatArray:
    """Eq 16: how the mean square of ``features @ weight_error`` splits over the kernel's modes.

    ``weight_error`` is the fitted weights less the true ones, one number a feature. The errors come
    in the order of `kernel_modes`.

    >>> mode_errors([[2.0, 1.0], [2.0, -1.0]], [1.0, 3.0]).round(12)
    array([4., 9.])
    """
    eigenvalues, axes = kernel_modes(features)
    error = np.asarray(weight_error, dtype=np.float64)
    if error.shape != (len(axes),) or not np.isfinite(error).all():
        raise ValueError(f"weight_error must hold {len(axes)} finite numbers, one a feature")
    errors: FloatArray = eigenvalues * (error @ axes) ** 2
    return errors
