import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

from eigendecay.sim import gaussian_curve, observed_curve
from eigendecay.sim.ridge_path import dual_weights, ridge_path
from eigendecay.theory import learning_curve, power_law


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(260, 12))
    return X, X @ rng.normal(size=(12, 3)) + rng.normal(size=(260, 3))


@pytest.mark.parametrize("ridge", [0.0, 1e-12, 0.3, 1e4])
@pytest.mark.parametrize("duplicate", [False, True])
def test_the_shared_factorisation_equals_a_fit_for_each_size(data, ridge, duplicate):
    X, Y = data
    if duplicate:
        X[:, 1] = X[:, 0]
        X[3] = X[2]
    sizes = np.array([13, 1, 60, 12, 0, 5, 5])
    for size, weights in zip(sizes, ridge_path(X, Y, sizes, ridge), strict=True):
        stacked = np.vstack([X[:size], np.sqrt(ridge) * np.eye(12)])
        expected = np.linalg.lstsq(stacked, np.vstack([Y[:size], np.zeros((12, 3))]))[0]
        assert_allclose(weights, expected.T, atol=1e-3 if ridge == 1e-12 else 1e-7)


def test_dual_weights_solve_each_leading_block_or_name_a_singular_one(data):
    X, Y = data
    kernel = (1 + X[:30] @ X[:30].T) ** 2
    few, every = dual_weights(kernel.copy(), Y[:30], np.array([7, 30]), 0.5)
    assert_allclose((kernel + 0.5 * np.eye(30)) @ every.T, Y[:30])
    assert_allclose((kernel + 0.5 * np.eye(30))[:7] @ few.T, Y[:7])
    assert not few[:, 7:].any()
    with pytest.raises(ValueError, match="singular on 2 rows"):
        dual_weights(np.ones((3, 3)), Y[:3], np.array([3]), 0.0)


@pytest.mark.parametrize("block", [100, 10**6])
@pytest.mark.parametrize("repeats", [2, 40])
def test_the_error_is_the_mean_over_test_rows_summed_over_outputs(
    data, repeats, block, monkeypatch
):
    monkeypatch.setattr("eigendecay.sim.ridge.BLOCK_ELEMENTS", block)
    X, Y = data
    curve = observed_curve(X[:60], Y[:60], X[60:], Y[60:], [0, 60], ridge=2, repeats=repeats)
    misses = Ridge(2, fit_intercept=False).fit(X[:60], Y[:60]).predict(X[60:]) - Y[60:]
    assert_allclose(curve.error, [np.square(Y[60:]).sum() / 200, np.square(misses).sum() / 200])
    assert_allclose(curve.stderr, 0, atol=1e-12)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_with_no_ridge_the_scale_of_the_features_changes_nothing(data, scale):
    X, Y = data
    usual, scaled = (observed_curve(Z, Y, Z, Y, [5, 40], ridge=0) for Z in (X, scale * X))
    assert_allclose(scaled.error, usual.error)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.float16, np.float32])
@pytest.mark.parametrize("repeats", [2, 40])
def test_narrow_types_are_fitted_in_float64(data, dtype, repeats):
    narrow = [np.asfortranarray((20 * part).clip(0).astype(dtype)) for part in data] * 2
    wide = [part.astype(float) for part in narrow]
    errors = [observed_curve(*task, [5, 40], repeats=repeats).error for task in (narrow, wide)]
    assert_allclose(*errors, rtol=1e-10)


def test_memory_does_not_grow_with_the_rows_that_are_not_fitted(monkeypatch):
    monkeypatch.setattr("eigendecay.sim.ridge.BLOCK_ELEMENTS", 2**14)
    X = np.random.default_rng(0).standard_normal((100_000, 32), np.float32)
    tracemalloc.start()
    for repeats in (1, 50):
        observed_curve(X, X[:, 0], X, X[:, 0], [10, 20, 100], repeats=repeats)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 4


@pytest.mark.parametrize(
    ("modes", "outputs", "sizes", "message"),
    [
        (20, 1, [1e9], "the largest sample, 1,000,000,000 rows x 20 features"),
        (1, 1000, [1e8], "its targets, 100,000,000 rows x 1,000 outputs, has"),
        (1000, 1000, range(1000), "the fitted weights, 1,000 sizes"),
        (20, 1, [1e30], "the limit is"),
    ],
)
def test_sizes_that_would_exhaust_memory_are_refused(modes, outputs, sizes, message):
    with pytest.raises(ValueError, match=message):
        gaussian_curve(np.ones(modes), np.ones((modes, outputs)), sizes)


def test_modes_that_float64_cannot_resolve_need_a_ridge():
    task = np.exp(-np.arange(200.0)), power_law(200, 2), [100]
    with pytest.raises(ValueError, match="use a larger ridge or smaller sizes"):
        gaussian_curve(*task, ridge=0)
    observed = gaussian_curve(*task, ridge=1e-15, repeats=30)
    assert_allclose(observed.error, learning_curve(*task, ridge=1e-15).error, rtol=0.1)


def test_the_standard_error_is_the_spread_over_seeds(data):
    X, y = data[0], data[1][:, 0]
    curves = [observed_curve(X, y, X, y, [30], seed=seed) for seed in range(100)]
    spread = np.std([curve.error for curve in curves])
    assert np.mean([curve.stderr for curve in curves]) == pytest.approx(spread, rel=0.25)
    assert observed_curve(X, y, X, y, [30], seed=0).error == curves[0].error


@pytest.mark.parametrize(("ridge", "noise"), [(0.1, 0.0), (0.1, 0.2), (0.0, 0.2)])
def test_gaussian_features_follow_the_theory(ridge, noise):
    power = np.column_stack([power_law(60, 2), power_law(60, 1)])
    task = power_law(60, 1), power, [0, 10, 30, 200], ridge, noise
    observed, predicted = gaussian_curve(*task, repeats=150), learning_curve(*task)
    assert_allclose(observed.error, predicted.error, rtol=0.06)
    assert_allclose(observed.mode_error, predicted.mode_error, rtol=0.45)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"Y": np.ones(3)}, "X has 4 rows but Y has 3"),
        ({"X_test": np.ones((4, 2))}, "X has 4 columns, X_test 2"),
        ({"Y_test": [1, np.nan, 1, 1]}, "Y_test has NaN"),
        ({"sizes": [5]}, "X has 4 rows"),
        ({"sizes": [1.5]}, "whole numbers"),
        ({"sizes": [1e30]}, "the limit is"),
        ({"ridge": -1}, "ridge must be"),
        ({"ridge": [1, 2]}, "ridge must be one number"),
        ({"repeats": 0}, "repeats must be"),
    ],
)
def test_bad_input_is_named(change, message):
    good = {
        "X": np.eye(4),
        "Y": np.ones(4),
        "X_test": np.eye(4),
        "Y_test": np.ones(4),
        "sizes": [2],
    }
    with pytest.raises(ValueError, match=message):
        observed_curve(**good | change)
