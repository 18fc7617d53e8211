import numpy as np
import pytest
from numpy.testing import assert_allclose

from eigendecay import compare_curves
from eigendecay.cli.demo import DEMO_FILE
from eigendecay.estimators.comparison import curves as comparison


@pytest.fixture(scope="module")
def real():
    with np.load(DEMO_FILE) as file:
        return file["X"], file["y"]


def test_real_embeddings_follow_the_prediction(real):
    raw, whitened = compare_curves(real[0][:2400], real[1][:2400], betas=[0])
    for curves in (raw, whitened):
        assert curves.worst_gap < 0.05
        assert np.abs(curves.predicted_accuracy - curves.observed_accuracy).mean() < 0.025
    assert raw.observed_accuracy[0] < 0.5 < 0.8 < raw.observed_accuracy[-1]
    assert raw.observed_error[3] < 0.9 * whitened.observed_error[3]


def test_many_classes_with_few_labels_are_not_overrated():
    rng = np.random.default_rng(0)
    y = rng.integers(40, size=1200)
    X = rng.normal(size=(40, 30))[y] + 0.7 * rng.normal(size=(1200, 30))
    (raw,) = compare_curves(X, y, [10, 30, 100], betas=[])
    assert_allclose(raw.predicted_accuracy, raw.observed_accuracy, atol=0.05)


def test_a_prediction_never_sees_its_test_rows(real, monkeypatch):
    X, y = real[0][:200, :20].astype(float), real[1][:200]
    folds, combined = [], comparison.combined
    monkeypatch.setattr(comparison, "combined", lambda *a: folds.append(a[-1][0]) or combined(*a))
    compare_curves(X, y, betas=[1])
    first_test_fold = np.random.default_rng(0).permutation(200)[:50]
    X[first_test_fold] *= 3
    y = np.where(np.isin(np.arange(200), first_test_fold), 0, y)
    compare_curves(X, y, betas=[1])
    for before, after in zip(folds[:2], folds[2:], strict=True):
        assert np.array_equal(before.predicted.error, after.predicted.error)
        assert np.array_equal(before.predicted.accuracy, after.predicted.accuracy)
        assert not np.allclose(before.observed, after.observed)


def test_real_targets_have_no_accuracy_and_reach_their_noise():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 20)) + 5
    for curves in compare_curves(X, X.sum(axis=1) + 0.1 * rng.normal(size=1000), [500], betas=[1]):
        assert curves.observed_accuracy is None
        assert_allclose([curves.predicted_error, curves.observed_error], 0.0104, rtol=0.1)


def test_unlabelled_rows_give_pmp_the_modes_that_few_labelled_ones_lack(real):
    X, y = real
    few = {"X": X[:80], "y": y[:80], "sizes": [40], "betas": [2]}
    alone, helped = compare_curves(**few)[1], compare_curves(**few, X_unlabeled=X[80:])[1]
    assert helped.observed_error < alone.observed_error


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": np.arange(59) % 2}, "X has 60 rows but y has 59"),
        ({"y": np.zeros(60)}, "the same label"),
        ({"y": np.arange(60)}, "are they ids"),
        ({"y": np.full(60, np.nan)}, "at least 40 labelled rows, got 0"),
        ({"y": np.append(np.linspace(0, 1, 59), np.nan)}, "y has NaN"),
        ({"X": np.ones((60, 3))}, "constant"),
        ({"X": np.eye(9, 8), "y": np.arange(9) % 2}, "at least 40"),
        ({"sizes": [31]}, "from 1 to 30"),
        ({"betas": [-1]}, "beta must be"),
        ({"ridge": -1}, "ridge must be"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        compare_curves(**{"X": np.eye(60, 61), "y": np.arange(60) % 2} | change)


def test_labels_that_mean_nothing_are_predicted_at_chance():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(800, 300)), rng.integers(4, size=800)
    (raw,) = compare_curves(X, y, [100, 200], betas=[], ridge=10.0)
    assert_allclose(raw.predicted_accuracy, 0.25, atol=0.03)
    assert raw.worst_gap < 0.1
