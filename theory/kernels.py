"""Kernels on rows of features: RBF, Laplace, and those of infinitely wide ReLU networks.

Each ``*_kernel`` takes ``A`` (rows, features) and ``B`` (other rows, features), which is ``A`` by
default, and returns their Gram matrix (rows, other rows) in float64.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import FloatArray, check_working_array, row_blocks
from eigendecay.theory.checks import number, positive, reals, whole

CACHE_ELEMENTS = 2**15
ROUNDING = 1e-6  # how far past 1 a cosine may be


def linear_kernel(A: ArrayLike, B: ArrayLike | None = None) -> FloatArray:
    """The Gram matrix of ``a . b``, for each row ``a`` of ``A`` and ``b`` of ``B`` (default ``A``).

    >>> linear_kernel([[1, 2]], [[3, 4], [0, 1]])
    array([[11.,  2.]])
    """
    left, right = _row_sets(A, B)
    return left @ right.T


def rbf_kernel(A: ArrayLike, B: ArrayLike | None = None, bandwidth: float = 1.0) -> FloatArray:
    """The Gram matrix of ``exp(-|a - b|^2 / (2 bandwidth^2))``. ``B`` is ``A`` by default.

    scikit-learn's ``gamma`` is ``1 / (2 bandwidth^2)``.

    >>> rbf_kernel([[0, 0], [3, 4]], bandwidth=5).round(3)
    array([[1.   , 0.607],
           [0.607, 1.   ]])
    """
    return _of_distance(A, B, bandwidth, lambda squares: np.exp(-0.5 * squares))


def laplace_kernel(A: ArrayLike, B: ArrayLike | None = None, bandwidth: float = 1.0) -> FloatArray:
    """The Gram matrix of ``exp(-|a - b| / bandwidth)``. ``B`` is ``A`` by default.

    The distance is Euclidean, where scikit-learn's ``laplacian_kernel`` takes the L1 distance.

    >>> laplace_kernel([[0, 0]], [[3, 4]], bandwidth=5).round(3)
    array([[0.368]])
    """
    return _of_distance(A, B, bandwidth, lambda squares: np.exp(-np.sqrt(squares)))


def nngp_kernel(A: ArrayLike, B: ArrayLike | None = None, depth: int = 1) -> FloatArray:
    """The Gram matrix of ``|a| |b| relu_nngp(cosine, depth)``. ``B`` is ``A`` by default.

    >>> nngp_kernel([[2, 0]], [[3, 0], [-3, 0]])
    array([[6., 0.]])
    """
    return _of_cosine(A, B, lambda cosine: relu_nngp(cosine, depth))


def ntk_kernel(A: ArrayLike, B: ArrayLike | None = None, depth: int = 1) -> FloatArray:
    """The Gram matrix of ``|a| |b| relu_ntk(cosine, depth)``. ``B`` is ``A`` by default.

    >>> ntk_kernel([[2, 0]], depth=3)
    array([[16.]])
    """
    return _of_cosine(A, B, lambda cosine: relu_ntk(cosine, depth))


def relu_nngp(cosine: ArrayLike, depth: int = 1) -> FloatArray:
    """``E[f(a) f(b)]`` at initialisation, for unit vectors with this ``cosine``, of any shape.

    The network ``f`` is that of `relu_ntk`, with ``depth`` hidden layers. Each layer maps a cosine
    ``c`` to ``(sqrt(1 - c^2) + c (pi - arccos c)) / pi``, the arc-cosine kernel of degree 1. It is
    also the kernel of training the last layer alone.

    >>> relu_nngp([-1, 0, 1]).round(3)
    array([0.   , 0.318, 1.   ])
    """
    covariance = _cosines(cosine)
    for _ in range(whole("depth", depth, 0)):
        covariance = _relu_layer(covariance)[0]
    return covariance


def relu_ntk(cosine: ArrayLike, depth: int = 1) -> FloatArray:
    """The neural tangent kernel of a ReLU network, for unit vectors with this ``cosine``.

    The network is fully connected, with ``depth`` hidden layers, no biases, and the NTK
    parameterisation with He's factor of 2::

        h_0 = x,    h_l = sqrt(2 / width) relu(W_l h_(l-1)),    f(x) = w . h_depth

    Every entry of each ``W_l`` and of ``w`` starts as a standard normal, and all are trained at one
    learning rate. The input is not divided by the root of its dimension. The kernel is the limit of
    ``grad f(a) . grad f(b)`` at infinite width. It is not normalised: at a cosine of 1 it is
    ``depth + 1``. At depth 0 it is the linear kernel.

    >>> relu_ntk([-1, 0, 1]).round(3)
    array([0.   , 0.318, 2.   ])
    """
    covariance = tangent = _cosines(cosine)
    for _ in range(whole("depth", depth, 0)):
        covariance, slope = _relu_layer(covariance)
        tangent = covariance + slope * tangent
    return tangent


def _relu_layer(cosine: FloatArray) -> tuple[FloatArray, FloatArray]:
    """``2 E[relu(u) relu(v)]`` and ``2 P(u > 0, v > 0)``, for normals of this correlation."""
    slope = np.arccos(-cosine) / np.pi
    return np.minimum(np.sqrt((1 - cosine) * (1 + cosine)) / np.pi + cosine * slope, 1.0), slope


def _cosines(cosine: ArrayLike) -> FloatArray:
    values = np.asarray(cosine, np.float64)
    if not (np.abs(values) <= 1 + ROUNDING).all():
        raise ValueError("cosine must be between -1 and 1")
    return np.clip(values, -1.0, 1.0)


def _row_sets(A: ArrayLike, B: ArrayLike | None) -> tuple[FloatArray, FloatArray]:
    left = reals("A", A)
    right = left if B is None else reals("B", B)
    if left.shape[1] != right.shape[1]:
        raise ValueError(f"A has {left.shape[1]} columns but B has {right.shape[1]}")
    check_working_array("the Gram matrix", rows=len(left), columns=len(right))
    return left, right


def _of_distance(
    A: ArrayLike, B: ArrayLike | None, bandwidth: float, profile: Callable[[FloatArray], FloatArray]
) -> FloatArray:
    """``profile`` of each squared distance, in units of the bandwidth."""
    left, right = _row_sets(A, B)
    unit = number("bandwidth", positive("bandwidth", bandwidth))
    centre = left.mean(axis=0)  # A common offset would cost the squares their digits.
    left = (left - centre) / unit
    right = left if B is None else (right - centre) / unit
    gram = left @ right.T
    across, down = np.square(right).sum(axis=1), np.square(left).sum(axis=1, keepdims=True)
    for rows in row_blocks(gram, CACHE_ELEMENTS):
        lengths = down[rows] + across
        squares = lengths - 2 * gram[rows]
        gram[rows] = profile(np.where(squares > _resolution(left) * lengths, squares, 0.0))
    return gram


def _of_cosine(
    A: ArrayLike, B: ArrayLike | None, profile: Callable[[FloatArray], FloatArray]
) -> FloatArray:
    """``profile`` of each cosine, times the two lengths."""
    left, right = _row_sets(A, B)
    gram = left @ right.T
    across, down = np.linalg.norm(right, axis=1), np.linalg.norm(left, axis=1, keepdims=True)
    for rows in row_blocks(gram, CACHE_ELEMENTS):
        lengths = down[rows] * across
        cosines = gram[rows] / np.where(lengths > 0, lengths, 1.0)
        gram[rows] = lengths * profile(np.where(cosines < 1 - _resolution(left), cosines, 1.0))
    return gram


def _resolution(rows: FloatArray) -> float:
    """The rounding in a product of two unit rows. Nearer rows count as equal.

    The Laplace and tangent kernels take its root, which would leave equal rows 1e-8 apart.
    """
    return float(8 * np.finfo(np.float64).eps * np.sqrt(rows.shape[1]))
