"""Known values and bad input for the papers' results. `tests/theory/claims` runs the properties."""

import doctest
from math import inf

import numpy as np
import pytest

from eigendecay.sim import gradient_flow
from eigendecay.theory import deep_linear, late, plane, probe, rates, whitening
from eigendecay.theory.claims import catalogue
from eigendecay.theory.claims.reference import far_curve
from eigendecay.theory.curves import learning_curve
from eigendecay.theory.spectrum import power_law


@pytest.mark.parametrize(
    "module", [catalogue, deep_linear, gradient_flow, late, plane, probe, rates, whitening]
)
def test_the_examples_in_the_docstrings(module):
    failed, attempted = doctest.testmod(module)
    assert attempted > failed == 0


@pytest.mark.parametrize("views", ["independent", "averaged", "identical"])
def test_the_whitening_bound_at_its_extremes(views):
    variances = [1.0, 3.0, 2.0]
    np.testing.assert_array_equal(
        whitening.whitening_bound(0, 1, variances, views), [[3, 2, 1]] * 2
    )
    vacuous = whitening.whitening_bound(1e6, 1, variances, views)
    np.testing.assert_array_equal(vacuous, [[0, 0, 0], [9, 6, 3]])
    assert whitening.whitening_bound(0.25, 1, [2.0], views).upper == 2


def test_the_default_bound_holds_sampled_views_that_the_printed_one_misses():
    rng, d, share = np.random.default_rng(0), 16, 1 / 8
    signal = np.sqrt(1 - share) * rng.standard_normal((100_000, d))
    first, second = (signal + np.sqrt(share) * rng.standard_normal((len(signal), 1)) for _ in "12")
    loss = whitening.barlow_loss(whitening.cross_correlation(first, second), rho=1)
    top = np.linalg.eigvalsh(np.corrcoef(first.T))[-1]
    assert np.sqrt(1 + loss) < 2.8 < top < whitening.whitening_bound(loss, 1, np.ones(d)).upper[0]


@pytest.mark.parametrize(("ridge", "noise"), [(1, 0), (0, 0), (1, 0.1), (0, 0.1)])
def test_the_endless_reference_has_the_slope_of_the_real_curve(ridge, noise):
    task = power_law(200_000, 3), power_law(200_000, 3)
    ends = np.array([far_curve(3, 3, ridge, noise, 0, at) for at in (6, 9)])
    real = np.log(learning_curve(*task, np.exp(ends[:, 0]), ridge, noise).error)
    assert np.diff(ends[:, 1]) / 3 == pytest.approx(np.diff(real) / 3, abs=0.05)


@pytest.mark.parametrize("ridge", [0, 1])
@pytest.mark.parametrize("alpha", [4, 5, 6])
def test_the_logarithm_appears_just_where_the_regimes_meet(alpha, ridge):
    exponent, logarithmic = rates.curve_exponent(alpha, 2, ridge)
    log_S, log_error = np.transpose([far_curve(alpha, 2, ridge, 0, 0, at) for at in (400, 800)])
    growth = np.exp(np.diff(log_error + exponent * log_S))
    assert growth == pytest.approx(2 if logarithmic else 1, rel=0.02)


def test_a_diverging_trace_learns_nothing():
    errors = [learning_curve(power_law(d, 0.5), np.eye(1, d)[0], [10]).error for d in (100, 10**6)]
    assert errors[0] < 0.5 < 0.98 < errors[1]
    assert rates.curve_exponent(2, 0.5).exponent == 0


def test_curves_that_do_not_cross():
    spectrum = power_law(20, 1)
    assert rates.crossing_sizes(spectrum, spectrum, spectrum).size == 0
    assert rates.crossing_sizes([1.0], [2.0], [1.0]).size == 0
    assert rates.crossing_sizes(spectrum, 7 * spectrum, spectrum, ridge=0, noise=0.1).size == 0


def test_a_crossing_with_no_ridge_is_not_confused_by_errors_of_zero():
    flat, steep, power = power_law(50, 1), power_law(50, 4), power_law(50, 2)
    (size,) = rates.crossing_sizes(flat, steep, power, ridge=0)
    errors = [learning_curve(each, power, [size], 0).error for each in (flat, steep)]
    assert errors[0] == pytest.approx(errors[1], rel=1e-8)
    assert errors[0] > 0


@pytest.mark.parametrize("M", [2, 30, 10_000])
def test_the_family_with_no_dip_has_none_numerically(M):
    first, sizes = np.append(np.full(M, 2.0), 2 / M), np.geomspace(1e-2, 1e9, 200)
    ratio = late.error_ratio(first, first**2, [1], [1])
    curves = learning_curve(first, first**2, sizes).error / learning_curve([1], [1], sizes).error
    assert not ratio.from_below
    assert curves.min() > ratio.limit == pytest.approx(M + 1)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (whitening.whitening_bound, (-1, 1, [1]), "loss must be finite and not negative"),
        (whitening.whitening_bound, (1, 0, [1]), "rho must be positive"),
        (whitening.whitening_bound, (1, 1, [1, 0]), "variances must be positive"),
        (whitening.whitening_bound, (1, 1, np.ones((2, 2))), r"got shape \(2, 2\)"),
        (whitening.whitening_bound, (1, 1, [1], "both"), "views must be one of"),
        (whitening.cross_correlation, (np.eye(2), [[1, 0.1], [2, 0.1]]), "column 1 of second"),
        (whitening.cross_correlation, (np.eye(2), np.eye(3)), "one shape"),
        (whitening.barlow_loss, (np.ones((2, 3)), 1), "square"),
        (probe.weight_decay, (1, 0), "size must be a whole number"),
        (probe.mode_errors, (np.eye(2), [1]), "2 finite numbers"),
        (deep_linear.layer_spectra, ([1, 0], [1, 1], 2), "revives"),
        (deep_linear.layer_spectra, ([1, 1], [1], 2), "first and last must hold one number"),
        (deep_linear.encoder_exponent, (2, 1, 1.5), "projector_depth must be a whole number"),
        (rates.curve_exponent, (1, 2), "alpha must exceed 1"),
        (rates.curve_exponent, (2, inf), "beta must be finite"),
        (rates.crossing_sizes, ([1, 1], [1], [1, 1]), "target_power must have shape"),
        (late.late_error, ([1, 0], [1, 1]), "zero eigenvalue"),
        (late.late_error, ([1], [0]), "all zero"),
        (late.error_ratio, ([1], [1], [1], [1], 0), "ridge must be positive"),
    ],
)
def test_bad_input_is_named(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)
