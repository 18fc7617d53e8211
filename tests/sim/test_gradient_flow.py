import numpy as np
import pytest
from hypothesis import given
from numpy.linalg import norm

from eigendecay.sim.gradient_flow import (
    barlow_gradient,
    gradient_flow,
    misalignment,
    observed_spectra,
    power_law_input,
    random_layers,
    relative_imbalance,
    whitening_gradient,
)
from eigendecay.theory import barlow_loss, layer_maps
from eigendecay.theory.claims.strategies import covariances, generators


def barlow(output):
    return barlow_loss(output / np.sqrt(np.outer(np.diag(output), np.diag(output))), 0.3)


@pytest.mark.parametrize(
    ("gradient", "loss"),
    [
        (whitening_gradient, lambda output: np.sum((output - np.eye(4)) ** 2)),
        (lambda covariance: barlow_gradient(covariance, 0.3), barlow),
    ],
)
@given(covariance=covariances(3, decades=2, deficient=False), rng=generators)
def test_gradients_match_finite_differences(gradient, loss, covariance, rng):
    A, direction = rng.standard_normal((2, 4, 3))
    ahead, behind = (
        loss(B @ covariance @ B.T) for B in (A + 1e-6 * direction, A - 1e-6 * direction)
    )
    slope = np.sum(gradient(covariance)(A) * direction)
    assert slope == pytest.approx((ahead - behind) / 2e-6, rel=1e-5, abs=1e-6)


def test_one_layer_follows_the_exact_solution():
    start, target, times = np.arange(6.0).reshape(2, 3), np.ones((2, 3)), [0, 0.5, 3]
    path = gradient_flow([start], lambda A: A - target, 0.25, times)
    exact = [target / 1.25 + (start - target / 1.25) * np.exp(-1.25 * t) for t in times]
    np.testing.assert_allclose([layers[0] for layers in path], exact, rtol=1e-7)


def test_barlow_twins_freezes_the_relative_imbalance_of_rectangular_layers():
    rng = np.random.default_rng(0)
    start = [rng.standard_normal(shape) for shape in ((5, 3), (4, 5), (2, 4))]
    (end,) = gradient_flow(start, barlow_gradient(np.diag([4.0, 2, 1])), 0.1, [30])
    np.testing.assert_allclose(relative_imbalance(end), relative_imbalance(start), rtol=1e-5)
    assert np.sum(end[0] ** 2) == pytest.approx(np.sum(start[0] ** 2) * np.exp(-6), rel=1e-5)


def test_the_measures_are_zero_just_where_they_should_be():
    assert relative_imbalance(random_layers([2, 2, 2], 4, 1, seed=0)).max() < 1e-14
    assert relative_imbalance([np.eye(1), np.zeros((1, 1))]) == 1
    aligned, turned = np.diag([2.0, 1]), np.array([[1.5, 0.5], [0.5, 1.5]])
    first, second = misalignment([aligned, turned], np.diag([1.0, 4]))
    assert first == 0 < 0.1 < second
    assert relative_imbalance(np.zeros((2, 2, 2))) == misalignment([0 * turned], turned) == 0


@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_the_measures_ignore_the_scale_of_the_net(scale):
    net, covariance = np.array(random_layers([2, 1, 1], 3, 2, seed=0)), np.diag([3, 2, 1])
    np.testing.assert_allclose(relative_imbalance(scale * net), relative_imbalance(net))
    np.testing.assert_allclose(misalignment(scale * net, covariance), misalignment(net, covariance))


def test_a_flow_that_stalls_is_given_up(monkeypatch):
    monkeypatch.setattr("eigendecay.sim.gradient_flow.integration.EVALUATIONS", 0)
    start, gradient = random_layers([2, 0.5], 2, 1.5, seed=0), barlow_gradient([[2, 1], [1, 2]])
    assert gradient_flow(start, gradient, 1, [3])
    with pytest.raises(ValueError, match="too stiff to follow past time"):
        gradient_flow(start, gradient, 1, [30])


@pytest.mark.parametrize(
    ("weights", "decay", "times", "message"),
    [
        ([], 1, [1], "at least one layer"),
        ([np.ones((2, 3)), np.ones((2, 3))], 1, [1], r"weights\[0\] has 2 outputs"),
        ([[[np.nan]]], 1, [1], r"weights\[0\] has NaN"),
        ([np.eye(300)], 1, [1], "Jacobian, 90,000 weights"),
        ([[[1.0]]], -1, [1], "decay must be"),
        ([[[1.0]]], 1, [2, 1], "times must be"),
        ([[[1.0]]], 1, [0], "times must be"),
        ([[[1.0]]], 1, [1], "gradient is not finite at time 0"),
    ],
)
def test_bad_input_is_named(weights, decay, times, message):
    with pytest.raises(ValueError, match=message):
        gradient_flow(weights, lambda A: A * np.inf, decay, times)


def test_the_measures_equal_their_definitions():
    net, covariance = np.random.default_rng(0).normal(size=(3, 5, 5)), power_law_input(5, 1.5)
    first, second, third = net
    maps = [np.eye(5), first, second @ first, third @ second @ first]
    np.testing.assert_allclose(layer_maps(net), maps)
    spectra = [np.linalg.svdvals(A @ np.sqrt(covariance)) ** 2 for A in maps]
    np.testing.assert_allclose(observed_spectra(net, covariance), spectra, rtol=1e-6)
    P, Q = third.T @ third, second @ second.T
    assert relative_imbalance(net)[-1] == pytest.approx(norm(P - Q) / np.trace(P + Q))
    commutator = norm(P @ Q - Q @ P)
    assert misalignment(net, covariance)[-1] == pytest.approx(commutator / norm(P) / norm(Q))


def test_inputs_and_layers_have_the_spectra_asked_for():
    covariance = power_law_input(6, 1.5)
    np.testing.assert_allclose(covariance / covariance[0, 0], np.diag(np.arange(1, 7) ** -1.5))
    assert np.linalg.det(covariance) == pytest.approx(1)
    gains = np.linalg.svdvals(random_layers([1, 10], 40, spread=2, seed=0)) / [[1], [10]]
    assert 0.5 <= gains.min() < 0.6 and 1.7 < gains.max() <= 2
