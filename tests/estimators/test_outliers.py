import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_breast_cancer, load_digits

from eigendecay import PMP, OutlierWarning, PMPClassifier, Pool, Spectrum, compare_curves, forecast

pytestmark = pytest.mark.filterwarnings("error")
BAD = np.arange(1005, 1025)  # 1% of the pool, in one run.
FAULTS = {
    "sentinel": lambda rows: np.full_like(rows, -9999),
    "scaled": lambda rows: 20 * rows,
    "one cell": lambda rows: np.where(np.eye(*rows.shape), -9999, rows),
    "largest float": lambda rows: np.full_like(rows, np.finfo(rows.dtype).max),
}


def spoilt(X, fault="sentinel", rows=BAD):
    X = X.copy()
    X[rows] = FAULTS[fault](X[rows])
    return X


def naming(job, name="X", rows=BAD):
    with pytest.warns(OutlierWarning, match=f"'{rows[0]}'") as caught:
        result = job()
    assert [(w.message.name, w.message.rows.tolist()) for w in caught] == [(name, list(rows))]
    return result


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("standardize", [True, False])
def test_the_spectrum_is_that_of_the_other_rows(dinov2, fault, standardize):
    X = dinov2[0]
    found = naming(lambda: Spectrum.from_features(spoilt(X, fault), standardize))
    clean = Spectrum.from_features(np.delete(X, BAD, axis=0), standardize)
    assert_allclose(found.eigenvalues, clean.eigenvalues)
    assert found.rankme == pytest.approx(clean.rankme)


def test_outliers_are_kept_on_request(dinov2):
    X = spoilt(dinov2[0])
    assert Spectrum.from_features(X, keep_outliers=True).nesum < 1.01
    assert PMP(keep_outliers=True).fit(X).spectrum_.nesum < 1.01
    assert naming(lambda: PMP().fit(X)).spectrum_.nesum > 5


def test_small_batches_and_shards_number_their_outliers_in_the_whole():
    X, rows = np.random.default_rng(0).normal(size=(8210, 4)), [3, 5000, 8209]
    X, buffer = spoilt(X, rows=rows), np.empty((10, 4))

    def refilled():
        for start in range(0, len(X), 10):
            buffer[:] = X[start : start + 10]
            yield buffer

    found = naming(lambda: Spectrum.from_batches(refilled()), "batches", rows)
    assert_allclose(found.eigenvalues, Spectrum.from_features(np.delete(X, rows, 0)).eigenvalues)
    with pytest.warns(OutlierWarning):
        merged = Spectrum.from_features(X[:100]) + Spectrum.from_features(X[100:])
    assert_array_equal(merged.outliers, rows)


def test_infinity_is_refused_rather_than_left_out(dinov2):
    X = spoilt(dinov2[0])
    X[1500, 2] = np.inf
    with pytest.raises(ValueError, match=r"infinity at index \[1500, 2\]"):
        Spectrum.from_features(X)


@pytest.mark.parametrize(
    ("fault", "propagate"), [*((fault, False) for fault in FAULTS), ("sentinel", True)]
)
def test_the_classifier_is_as_good_as_without_them(dinov2, per_class, fault, propagate):
    X, y, test, truth = dinov2
    rows, model = per_class(y[:1000], 5), PMPClassifier(propagate=propagate)
    clean = model.fit(X[rows], y[rows], X).score(test, truth)
    naming(lambda: model.fit(X[rows], y[rows], spoilt(X, fault)), "X_unlabeled")
    assert model.score(test, truth) == pytest.approx(clean, abs=0.01)


def test_the_forecast_is_as_without_them(dinov2, per_class):
    X, y, *_ = dinov2
    rows = per_class(y[:1000], 5)
    found = naming(lambda: forecast(X[rows], y[rows], None, Pool(spoilt(X))), "X_unlabeled")
    clean = forecast(X[rows], y[rows], None, np.delete(X, BAD, axis=0))
    assert_allclose(found.accuracy, clean.accuracy, atol=0.01)


def test_a_corrupt_labelled_row_costs_about_one_label(dinov2, per_class):
    X, y, test, truth = dinov2
    rows = per_class(y, 10)
    clean = PMPClassifier().fit(X[rows], y[rows], X)
    model = naming(lambda: PMPClassifier().fit(spoilt(X[rows], rows=[7]), y[rows], X), rows=[7])
    assert model.score(test, truth) > clean.score(test, truth) - 0.02
    confidence = model.predict_proba(test).max(axis=1).mean()
    assert confidence == pytest.approx(clean.predict_proba(test).max(axis=1).mean(), abs=0.05)


def test_curves_leave_them_out(dinov2):
    X, y, *_ = dinov2
    settings = {"sizes": [20, 200], "betas": [1], "repeats": 2}
    found = naming(lambda: compare_curves(spoilt(X), y, **settings))
    clean = compare_curves(np.delete(X, BAD, 0), np.delete(y, BAD), **settings)
    for ours, expected in zip(found, clean, strict=True):
        assert_allclose(ours.observed_error, expected.observed_error)
        assert_allclose(ours.predicted_error, expected.predicted_error)


def test_a_rare_class_far_from_the_rest_is_no_outlier(per_class):
    y = np.minimum(np.arange(1000) % 100, 2)
    X = (
        np.random.default_rng(0).normal(size=(1000, 20))
        + 30 * (y == 0)[:, None]
        + (y == 1)[:, None]
    )
    rows = per_class(y, 3)
    assert len(Pool(X).spectrum.outliers) == 10
    assert PMPClassifier().fit(X[rows], y[rows], X).score(X[y == 0], y[y == 0]) == 1
    compare_curves(X, y, [100], betas=[], repeats=1)
    naming(lambda: PMPClassifier().fit(X[rows], y[rows], spoilt(X, rows=[55])), "X_unlabeled", [55])


@pytest.mark.parametrize(
    "natural",
    [
        lambda X, rng: rng.standard_t(3, X.shape),
        lambda X, rng: X / np.sqrt(rng.chisquare(2, (len(X), 1))),
        lambda X, rng: X * rng.lognormal(size=(len(X), 1)),
        lambda X, rng: np.exp(X / X.std(axis=0)),
        lambda X, rng: np.maximum(X - np.quantile(X, 0.97, axis=0), 0),
        lambda X, rng: np.column_stack([X, rng.lognormal(-20, 2, len(X))]),
        lambda X, rng: load_digits().data,
        lambda X, rng: load_breast_cancer().data,
    ],
)
def test_heavy_tails_lose_no_row(dinov2, natural):
    X = natural(dinov2[0], np.random.default_rng(0))
    assert Spectrum.from_features(X).moments.count == len(X)


def test_the_warning_crosses_processes():
    warning = OutlierWarning("X", np.array([4]))
    assert str(pickle.loads(pickle.dumps(warning))) == str(warning)
