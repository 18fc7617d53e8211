"""Losses, inputs and starting weights for a flow."""

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import FloatArray, check_working_array, nonnegative
from eigendecay.theory.checks import number, positive, square, whole
from eigendecay.theory.deep_linear import Gradient
from eigendecay.theory.spectrum import power_law


def whitening_gradient(covariance: ArrayLike) -> Gradient:
    """The gradient in ``A`` of ``|A covariance A' - I|^2``, a loss that fixes the output's scale.

    ``covariance`` is the input's, and ``A`` is the net's end-to-end matrix.
    """
    inputs = square("covariance", covariance)
    return lambda A: 4 * (A @ inputs @ A.T - np.eye(len(A))) @ A @ inputs


def barlow_gradient(covariance: ArrayLike, rho: float = 1.0) -> Gradient:
    """The gradient in ``A`` of Eq 2 on identical views, a loss that ignores the output's scale.

    ``covariance`` is the input's, and ``A`` is the net's end-to-end matrix.
    """
    inputs, rho = square("covariance", covariance), number("rho", rho)

    def gradient(A: FloatArray) -> FloatArray:
        deviations = np.sqrt(np.sum(A @ inputs * A, axis=1, keepdims=True))
        unit = A / deviations
        off = unit @ inputs @ unit.T - np.eye(len(A))
        pull = (off - np.diag(np.sum(off**2, axis=1))) @ unit @ inputs
        return np.asarray(4 * rho * pull / deviations)

    return gradient


def power_law_input(width: int, beta: float) -> FloatArray:
    """A diagonal covariance of exponent ``beta`` and determinant 1, which gains near 1 can whiten.

    >>> power_law_input(2, beta=2).round(12)
    array([[2. , 0. ],
           [0. , 0.5]])
    """
    width = whole("width", width, 1)
    check_working_array("the covariance", rows=width, columns=width)
    eigenvalues = power_law(width, number("beta", beta))
    return np.diag(eigenvalues / np.exp(np.log(eigenvalues).mean()))


def random_layers(scales: ArrayLike, width: int, spread: float, seed: int) -> list[FloatArray]:
    """Square layers with random singular vectors, one for each of ``scales``.

    Layer ``l`` has singular values of ``scales[l]`` times a log-uniform factor between
    ``1 / spread`` and ``spread``. Equal scales at spread 1 are balanced.
    """
    sizes, width = np.ravel(nonnegative("scales", scales)), whole("width", width, 1)
    spread, rng = number("spread", positive("spread", spread)), np.random.default_rng(seed)
    check_working_array("the net", layers=len(sizes), outputs=width, inputs=width)

    def layer() -> FloatArray:
        left, _, right = np.linalg.svd(rng.standard_normal((width, width)))
        return np.asarray(left * spread ** rng.uniform(-1, 1, width) @ right)

    return [scale * layer() for scale in sizes]
