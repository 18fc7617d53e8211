import numpy as np
import pytest
from numpy.testing import assert_allclose

from eigendecay.sim.relu_network import ReluNetwork
from eigendecay.theory.kernels import ntk_kernel

X = np.random.default_rng(0).normal(size=(4, 3))


def test_gradients_match_finite_differences():
    rng = np.random.default_rng(1)
    layers = [layer.astype(float) for layer in ReluNetwork.random(3, 6, 3, rng).layers]
    network, residuals = ReluNetwork(layers), rng.normal(size=4)
    for i, gradient in enumerate(network.gradients(network.activations(X), residuals)):
        step = 1e-7 * rng.normal(size=gradient.shape)
        moved = ReluNetwork([*layers[:i], layers[i] + step, *layers[i + 1 :]])
        assert_allclose(residuals @ (moved(X) - network(X)), np.vdot(gradient, step), rtol=1e-4)


@pytest.mark.parametrize(("width", "depth"), [(20_000, 1), (1000, 2)])
def test_a_wide_networks_gradients_give_the_tangent_kernel(width, depth):
    network = ReluNetwork.random(3, width, depth, np.random.default_rng(0))
    each = (network.gradients(network.activations(X), row) for row in np.eye(4))
    jacobian = np.array([np.concatenate(gradients, axis=None) for gradients in each])
    limit = ntk_kernel(X, depth=depth)
    assert np.linalg.norm(jacobian @ jacobian.T - limit) < 5 / width**0.5 * np.linalg.norm(limit)


def test_training_fits_a_copy_or_says_that_it_diverged():
    start, y = ReluNetwork.random(3, 50, 2, np.random.default_rng(0)), np.arange(4.0)
    before = start(X)
    assert_allclose(start.trained(X, y, 0.03, 2000, 1e-8)(X), y, atol=1e-3)
    assert_allclose(start(X), before)
    with pytest.raises(ValueError, match="diverged at the rate 10"):
        start.trained(X, y, 10, 2000, 1e-8)
