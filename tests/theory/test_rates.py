import numpy as np
import pytest
from scipy.optimize import brentq

from eigendecay.theory import crossing_sizes, curve_exponent, learning_curve, power_law
from eigendecay.theory.claims.brute_force import far_curve, printed_curve


@pytest.mark.parametrize(("ridge", "noise"), [(1, 0), (0, 0), (1, 0.1), (0, 0.1)])
def test_the_endless_reference_has_the_slope_of_the_real_curve(ridge, noise):
    task = power_law(200_000, 3), power_law(200_000, 3)
    ends = np.array([far_curve(3, 3, ridge, noise, 0, at) for at in (6, 9)])
    real = np.log(learning_curve(*task, np.exp(ends[:, 0]), ridge, noise).error)
    assert np.diff(ends[:, 1]) / 3 == pytest.approx(np.diff(real) / 3, abs=0.05)


@pytest.mark.parametrize("ridge", [0, 1])
@pytest.mark.parametrize("alpha", [4, 5, 6])
def test_the_logarithm_appears_just_where_the_regimes_meet(alpha, ridge):
    exponent, logarithmic = curve_exponent(alpha, 2, ridge)
    log_S, log_error = np.transpose([far_curve(alpha, 2, ridge, 0, 0, at) for at in (400, 800)])
    growth = np.exp(np.diff(log_error + exponent * log_S))
    assert growth == pytest.approx(2 if logarithmic else 1, rel=0.02)


def test_a_diverging_trace_learns_nothing():
    errors = [learning_curve(power_law(d, 0.5), np.eye(1, d)[0], [10]).error for d in (100, 10**6)]
    assert errors[0] < 0.5 < 0.98 < errors[1]
    assert curve_exponent(2, 0.5).exponent == 0


def test_curves_that_do_not_cross():
    spectrum = power_law(20, 1)
    assert crossing_sizes(spectrum, spectrum, spectrum).size == 0
    assert crossing_sizes([1.0], [2.0], [1.0]).size == 0
    assert crossing_sizes(spectrum, 7 * spectrum, spectrum, ridge=0, noise=0.1).size == 0


def test_a_crossing_with_no_ridge_is_not_confused_by_errors_of_zero():
    flat, steep, power = power_law(50, 1), power_law(50, 4), power_law(50, 2)
    (size,) = crossing_sizes(flat, steep, power, ridge=0)
    errors = [learning_curve(each, power, [size], 0).error for each in (flat, steep)]
    assert errors[0] == pytest.approx(errors[1], rel=1e-8)
    assert errors[0] > 0


@pytest.mark.parametrize("scale", [1e-14, 1e-25])
def test_small_eigenvalues_cross_as_much_later(scale):
    spectra, power = np.array([[1, 0.01], [0.5, 0.1]]), [1, 0.1]
    (usual,) = crossing_sizes(*(1e-8 * spectra), power)
    assert crossing_sizes(*(scale * spectra), power) * scale == pytest.approx([1e-8 * usual])


def test_a_crossing_is_that_of_the_equations_as_printed():
    flat, steep = power_law(48, 1), power_law(48, 2)

    def lead(size):
        first, second = (printed_curve(each, steep, size, 1.0).error for each in (flat, steep))
        return first - second

    assert crossing_sizes(flat, steep, steep) == pytest.approx([brentq(lead, 1, 1e6)], rel=1e-6)
