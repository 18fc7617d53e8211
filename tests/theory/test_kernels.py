import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from eigendecay.theory import (
    laplace_kernel,
    linear_kernel,
    nngp_kernel,
    ntk_kernel,
    rbf_kernel,
    relu_ntk,
)

KERNELS = [linear_kernel, rbf_kernel, laplace_kernel, nngp_kernel, ntk_kernel]


def test_distance_kernels_keep_their_digits_far_from_the_origin():
    A, B = np.split(np.random.default_rng(0).normal(size=(300, 5)) + 1e6, [200])
    assert_allclose(rbf_kernel(A, B, 2), np.exp(-cdist(A, B, "sqeuclidean") / 8), rtol=1e-8)
    assert_allclose(laplace_kernel(A, B, 2), np.exp(-cdist(A, B) / 2), rtol=1e-8)


def wide_network(X, depth, width, rng):
    """The products of the last hidden layers, and of the gradients, of the documented network."""
    layers, weights = [X], []
    for _ in range(depth):
        weights.append(rng.normal(size=(layers[-1].shape[1], width)))
        layers.append(np.sqrt(2 / width) * np.maximum(layers[-1] @ weights[-1], 0))
    last = tangent = layers[-1] @ layers[-1].T
    back = rng.normal(size=width)
    for below, above, W in reversed(list(zip(layers, layers[1:], weights, strict=False))):
        back = back * np.sqrt(2 / width) * (above > 0)
        tangent = tangent + (back @ back.T) * (below @ below.T)
        back = back @ W.T
    return last, tangent


@pytest.mark.parametrize("depth", [1, 3])
def test_the_relu_kernels_are_those_of_the_documented_network(depth):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6, 3))
    sampled = np.mean([wide_network(X, depth, 100, rng) for _ in range(1000)], axis=0)
    for kernel, measured in zip((nngp_kernel, ntk_kernel), sampled, strict=True):
        exact = kernel(X, depth=depth)
        assert np.linalg.norm(measured - exact) < 0.06 * np.linalg.norm(exact)


@pytest.mark.parametrize("kernel", KERNELS)
def test_repeated_and_zero_rows_leave_a_gram_matrix_semi_definite(kernel):
    X = np.random.default_rng(0).normal(size=(30, 200)).astype(np.float16) / 10
    X = np.vstack([X, X, np.zeros((1, 200))])
    gram = kernel(X)
    assert np.array_equal(gram, gram.T)
    assert_allclose(kernel(X[:7], X), gram[:7], atol=1e-13)
    assert np.abs(np.linalg.eigvalsh(gram)[:30]).max() < 1e-12


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rbf_kernel([[1]], bandwidth=0), "bandwidth must be positive"),
        (lambda: ntk_kernel([[1]], depth=1.5), "depth must be a whole number"),
        (lambda: linear_kernel([[1]], [[1, 2]]), "A has 1 columns but B has 2"),
        (lambda: laplace_kernel([[np.nan]]), "A has NaN"),
        (lambda: relu_ntk(1.1), "between -1 and 1"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
