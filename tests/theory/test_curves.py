import json
import tracemalloc
from pathlib import Path

import mpmath
import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose

from eigendecay.arrays import LIMITS
from eigendecay.theory import implicit_equation, learning_curve, power_law

GOLDEN = json.loads((Path(__file__).parents[1] / "data/golden_curves.json").read_text())


def by_bisection(eigenvalues, power, S, ridge, noise):
    """Equations 17 to 19 as printed, in 80 digits."""
    with mpmath.workdps(80):
        values = [mpmath.mpf(value) for value in eigenvalues]

        def terms(t):
            return [1 / (1 / value + S / (ridge + t)) for value in values]

        low, high = mpmath.mpf(10) ** -70, sum(values)
        for _ in range(70):
            t = mpmath.sqrt(low * high)
            low, high = (t, high) if sum(terms(t)) > t else (low, t)
        gamma = sum(term**2 for term in terms(t))
        g = S * gamma / (ridge + t) ** 2
        bias = sum(p * (x / v) ** 2 for p, x, v in zip(power, terms(t), values, strict=True))
        return [float(value) for value in (t, gamma, (bias + noise * g) / (1 - g))]


@pytest.mark.parametrize("company", [0, 200])
@pytest.mark.parametrize("case", GOLDEN)
def test_golden_values_alone_and_among_other_sizes(case, company):
    spectra = power_law(case["d"], case["beta"]), power_law(case["d"], case["alpha"])
    sizes = [case["S"], *np.geomspace(1, 1e5, company)]
    curve = learning_curve(*spectra, sizes, case["ridge"], case["noise"])
    for name in ("t", "gamma", "error"):
        assert_allclose(getattr(curve, name)[0], case[name], rtol=1e-10)


@given(
    exponents=st.lists(st.floats(-30, 3), min_size=1, max_size=8),
    S=st.integers(0, 12) | st.integers(0, 10**9),
    ridge=st.floats(-30, 4).map(lambda x: 10**x),
    noise=st.sampled_from([0.0, 0.3]),
    company=st.sampled_from([0, 50]),
)
def test_gapped_spectra_match_high_precision(exponents, S, ridge, noise, company):
    eigenvalues, power = 10.0 ** np.array(exponents), power_law(len(exponents), 1)
    curve = learning_curve(eigenvalues, power, [S, *range(company)], ridge, noise)
    expected = by_bisection(eigenvalues, power, S, ridge, noise)
    assert_allclose([curve.t[0], curve.gamma[0], curve.error[0]], expected, rtol=1e-10)
    assert_allclose(curve.mode_error.sum(axis=1), curve.error, rtol=1e-10)


def test_ridgeless_limit_around_the_rank():
    spectrum = power_law(8, 1)
    clean = learning_curve(spectrum, spectrum, [7, 8, 9], ridge=0)
    noisy = learning_curve(spectrum, spectrum, [7, 8, 10], ridge=0, noise=0.5)
    assert_allclose(clean.error, [by_bisection(spectrum, spectrum, 7, 0, 0)[2], 0, 0])
    assert_allclose(noisy.error[1:], [np.inf, 0.5 * 8 / 2])
    assert_allclose(noisy.mode_error.sum(axis=1), noisy.error)


@pytest.mark.parametrize("ridge", [1e-120, 1e-200, 1e-310])
def test_a_vanishing_ridge_gives_the_ridgeless_curve(ridge):
    task = power_law(8, 1), power_law(8, 2), [0, 3, *range(9, 60)]
    assert_allclose(learning_curve(*task, ridge, 0.5).error, learning_curve(*task, 0, 0.5).error)


@pytest.mark.parametrize("ridge", [0.0, 0.1])
def test_power_on_a_null_mode_acts_as_noise_and_is_never_learnt(ridge):
    with_null = learning_curve([1, 0.5, 0], [1, 1, 0.2], [0, 1, 5], ridge)
    as_noise = learning_curve([1, 0.5], [1, 1], [0, 1, 5], ridge, noise=0.2)
    assert_allclose(with_null.error, as_noise.error + 0.2)
    assert_allclose(with_null.mode_error[:, 2], 0.2)
    assert_allclose(learning_curve([0, 0], [1, 2], [0, 4], ridge, noise=1).error, 3)


@pytest.mark.parametrize("scale", [1e-310, 1e-200, 1e200])
@pytest.mark.parametrize("ridge", [0, 1])
def test_the_order_of_the_modes_and_their_scale_change_nothing(scale, ridge):
    spectrum, power, order = power_law(20, 1), power_law(20, 2), np.roll(np.arange(20), 7)
    usual = learning_curve(spectrum, power, [0, 5, 50], ridge, 0.1)
    other = learning_curve(scale * spectrum[order], power[order], [0, 5, 50], scale * ridge, 0.1)
    assert_allclose(other.mode_error, usual.mode_error[:, order])
    assert_allclose(other.learnt, usual.learnt[:, order])


def test_an_overwhelming_ridge_learns_nothing():
    assert_allclose(learning_curve([1e-200, 1e-201], [1, 2], range(50), ridge=1e200).error, 3)


def test_the_corner_of_the_limits_keeps_its_digits():
    curve = learning_curve([1, 2e-120], [0, 0], [1e30], ridge=1e-120, noise=1)
    assert_allclose(curve.error, 2e-30)


def test_an_exponential_spectrum_is_right_or_refused():
    spectrum, power = np.exp(-np.arange(400.0)), power_law(400, 2)
    expected = by_bisection(spectrum, power, 100, 0, 0)[2]
    assert_allclose(learning_curve(spectrum, power, [100], ridge=0).error, expected, rtol=1e-10)
    with pytest.raises(ValueError, match="use a larger ridge or smaller sizes"):
        learning_curve(spectrum, power, [350], ridge=0)


def test_mode_errors_are_made_in_blocks_and_refused_if_too_many(monkeypatch):
    curve = learning_curve(power_law(20_000, 1), power_law(20_000, 2), range(100))
    monkeypatch.setitem(LIMITS, "numbers in one array", 10**6)
    with pytest.raises(ValueError, match="mode_error, 100 sizes x 20,000 modes"):
        _ = curve.mode_error
    monkeypatch.undo()
    tracemalloc.start()
    table = curve.mode_error
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * table.nbytes
    assert_allclose(table.sum(axis=1), curve.error)


def test_outputs_add():
    spectrum, powers, sizes = power_law(5, 1), np.arange(10.0).reshape(5, 2), [1, 4, 30]
    both = learning_curve(spectrum, powers, sizes, noise=[0.1, 0.4])
    each = [
        learning_curve(spectrum, powers[:, c], sizes, noise=n) for c, n in enumerate([0.1, 0.4])
    ]
    assert_allclose(both.mode_error, each[0].mode_error + each[1].mode_error)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"eigenvalues": [1, np.nan]}, "eigenvalues must be finite"),
        ({"eigenvalues": []}, "eigenvalues must hold one number a mode"),
        ({"target_power": np.ones((2, 0))}, "target_power must have shape"),
        ({"sizes": [1e60]}, r"up to 1e\+30"),
        ({"ridge": [1, 2]}, "ridge must be one number"),
        ({"target_power": [1, 2, 3]}, "target_power must have shape"),
        ({"sizes": [-1]}, "sizes must be finite and not negative"),
        ({"ridge": -1}, "ridge must be"),
        ({"noise": [1, 2]}, "noise must be one number"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        learning_curve(**{"eigenvalues": [1, 1], "target_power": [1, 1], "sizes": [1]} | change)


def test_the_solver_says_when_it_has_not_converged(monkeypatch):
    task = power_law(50, 2), power_law(50, 2), [20]
    with monkeypatch.context() as patch:
        patch.setattr(implicit_equation, "MAX_STEPS", 2)
        with pytest.raises(ValueError, match=r"did not converge at the size 20$"):
            learning_curve(*task)
    monkeypatch.setattr(implicit_equation, "_guess", lambda *_: np.nan)
    with pytest.raises(ValueError, match="did not converge"):
        learning_curve(*task)
