from functools import partial
from math import comb

import mpmath as mp
import numpy as np
import pytest

from eigendecay.theory import learning_curve, sphere_spectrum
from eigendecay.theory.kernels import relu_ntk


def relu_coefficient(d, k, power):
    """E[relu(t)^power P_k(t)] over the sphere, in closed form."""
    top = mp.gamma(d / 2) * mp.gamma(power + 1) / 2 ** (power + 1)
    return top * mp.rgamma((power - k + 2) / 2) * mp.rgamma((power + k + d) / 2)


def nngp(d, k):
    return 2 * d * relu_coefficient(d, k, 1) ** 2


def ntk(d, k):
    below, above = (2 * relu_coefficient(d, j, 0) ** 2 for j in (abs(k - 1), k + 1))
    return nngp(d, k) + ((k * below + (k + d - 2) * above) / (2 * k + d - 2) if k else above)


def rbf(d, k):
    return mp.gamma(d / 2) * mp.mpf(2) ** (d / 2 - 1) * mp.besseli(k + d / 2 - 1, 1) / mp.e


@pytest.mark.parametrize("exact", [nngp, ntk, rbf])
@pytest.mark.parametrize(("d", "last", "rtol"), [(2, 100, 1e-6), (5, 100, 2e-6), (784, 80, 1e-11)])
def test_every_degree_has_its_closed_form(exact, d, last, rtol):
    spectrum = sphere_spectrum(exact.__name__, d, last)
    expected = np.array([float(exact(d, k)) for k in range(last + 1)])
    np.testing.assert_allclose(spectrum.eigenvalues, expected, rtol=rtol, atol=0)
    assert (np.abs(spectrum.eigenvalues - expected) <= 30 * spectrum.errors).all()


def test_multiplicities_are_exact_beyond_int64():
    assert sphere_spectrum("linear", 2, 3).multiplicities.tolist() == [1, 2, 2, 2]
    counts = sphere_spectrum("ntk", 1000, 30).multiplicities
    assert counts[::2].sum() == comb(1029, 30) > 2**63  # the homogeneous polynomials of degree 30


@pytest.mark.parametrize("d", [4, 60])
def test_the_series_of_a_deep_network_matches_the_integral_of_its_real_profile(d):
    named, real = sphere_spectrum("ntk", d, 12, depth=5), partial(relu_ntk, depth=5)
    np.testing.assert_allclose(sphere_spectrum(real, d, 12).traces, named.traces, rtol=1e-6)
    assert named.traces.sum() + named.tail == pytest.approx(6, rel=1e-14)


def test_an_own_formula_is_resolved_at_any_degree():
    own, named = sphere_spectrum(lambda t: np.exp(t - 1), 3072, 50), sphere_spectrum("rbf", 3072)
    np.testing.assert_allclose(own.traces, named.traces[:51], rtol=1e-11)
    assert own.tail == pytest.approx(named.traces[51:].sum(), rel=1e-3, abs=0)


def test_a_kink_is_not_hidden_by_a_part_that_grows_fast():
    both = sphere_spectrum(lambda t: np.exp(100 * (t - 1)) + np.exp(-np.sqrt(2 - 2 * t)), 784, 60)
    parts = sphere_spectrum("rbf", 784, 60, bandwidth=0.1), sphere_spectrum("laplace", 784, 60)
    np.testing.assert_allclose(both.traces, parts[0].traces + parts[1].traces, rtol=1e-9)


def test_degrees_that_cannot_be_resolved_go_to_the_tail_or_are_refused():
    def real_only(t):
        return np.exp(t.real - 1)

    cut, whole = sphere_spectrum(real_only, 784), sphere_spectrum("rbf", 784)
    kept = len(cut.traces)
    assert 5 < kept < 12
    assert cut.tail == pytest.approx(whole.traces[kept:].sum(), abs=1e-6)
    with pytest.raises(ValueError, match=f"max_degree up to {kept - 1}, or a kernel that is named"):
        sphere_spectrum(real_only, 784, 20)
    assert len(sphere_spectrum("ntk", 10**9).traces) < 65
    with pytest.raises(ValueError, match=r"max_degree up to \d+$"):
        sphere_spectrum("ntk", 10**9, 64)


@pytest.mark.parametrize("ridge", [0, 0.1])
def test_the_tail_stands_for_the_degrees_cut_off(ridge):
    task = [0, 1, 0.5], [1, 30, 1000], ridge, 0.1
    few, many = (sphere_spectrum("ntk", 30, k, depth=2).learning_curve(*task) for k in (4, 64))
    np.testing.assert_allclose([few.error, few.t], [many.error, many.t], rtol=2e-3)
    np.testing.assert_allclose(few.mode_error.sum(axis=1), few.error)


@pytest.mark.parametrize(("kernel", "last"), [("ntk", 4), ("rbf", 20)])
def test_a_size_that_learns_the_tail_is_refused(kernel, last):
    with pytest.raises(ValueError, match=f"1000 rows may learn degrees above {last}"):
        sphere_spectrum(kernel, 3, last).learning_curve([0, 1], [1, 1000], ridge=0, noise=0.1)
    with pytest.raises(ValueError, match="runs to degree 30"):
        sphere_spectrum(kernel, 3, last).learning_curve(np.ones(31), [1])


def test_a_polynomial_has_no_tail_and_is_learnt_at_its_rank():
    spectrum = sphere_spectrum(lambda t: (1 + t) ** 2, 10)
    assert (np.count_nonzero(spectrum.eigenvalues), spectrum.tail) == (3, 0)
    before, after = spectrum.learning_curve([1, 1, 1], [64, 65], ridge=0).error
    assert before > after == 0


@pytest.mark.parametrize(
    ("kernel", "settings", "message"),
    [
        ("relu", {}, "function of the cosine or one of"),
        (np.eye(2), {}, "function of the cosine or one of"),
        ("ntk", {"dimension": 1}, "dimension must be"),
        ("ntk", {"max_degree": 10**6}, "the limits are"),
        ("rbf", {"depth": 2}, "depth applies only"),
        (relu_ntk, {"bandwidth": 2}, "bandwidth applies only"),
        (lambda t: 1.0, {}, "same shape"),
        (lambda t: np.where(t < 0, np.nan, t), {}, "gave nan at the cosine -"),
        (np.abs, {}, "not positive semi-definite in dimension 5: degree 4"),
        (lambda t: t - 2, {}, "not positive semi-definite"),
        (lambda t: 1 + t - t**9, {"max_degree": 0}, "not positive semi-definite"),
    ],
)
def test_bad_input_is_named(kernel, settings, message):
    with pytest.raises(ValueError, match=message):
        sphere_spectrum(kernel, **{"dimension": 5} | settings)


@pytest.mark.parametrize("ridge", [0, 1e-3])
def test_many_sizes_with_multiplicities_match_the_listed_modes(ridge):
    eigenvalues, power, counts = np.array([1e-9, 1, 0, 1e-3]), np.ones(4), np.array([900, 1, 5, 40])
    sizes = np.arange(0, 1200, 1.0)
    grouped = learning_curve(eigenvalues, power, sizes, ridge, 0.1, multiplicities=counts)
    listed = learning_curve(*np.repeat([eigenvalues, power / counts], counts, 1), sizes, ridge, 0.1)
    for name in ("error", "t", "gamma"):
        np.testing.assert_allclose(getattr(grouped, name), getattr(listed, name), rtol=1e-9)


@pytest.mark.parametrize("digits", [60, 119, 121, 300])
def test_any_number_of_modes_too_weak_to_learn_is_a_ridge(digits):
    sizes, counts = np.geomspace(1, 1e20, 50), [3, 10**digits]
    dusty = learning_curve([1, 0.5 / counts[1]], [1, 0], sizes, 0, multiplicities=counts)
    ridged = learning_curve([1], [1], sizes, 0.5, multiplicities=[3])
    np.testing.assert_allclose([dusty.error, dusty.t], [ridged.error, ridged.t + 0.5], rtol=1e-9)


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ([1], "one number a mode"),
        ([1, 0], "whole numbers from 1, got 0"),
        ([1, 2.5], "whole numbers from 1, got 2.5"),
        ([1, -1], "not negative"),
        ([1, 10**400], "too large"),
        ([1, 1e308], "leaves float64's range"),
    ],
)
def test_bad_multiplicities_are_named(counts, message):
    with pytest.raises(ValueError, match=message):
        learning_curve([1, 10], [1, 1], [5], multiplicities=counts)
