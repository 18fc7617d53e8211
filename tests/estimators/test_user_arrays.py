"""Labels with gaps, tensors and data frames, as users pass them in Python."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from eigendecay import PMP, PMPClassifier, Pool, Spectrum, compare_curves, forecast

RNG = np.random.default_rng(0)
Y = np.arange(300) % 3
X = (RNG.normal(size=(300, 8)) + 2 * np.eye(3, 8)[Y]).astype(np.float32)
NAMES, KNOWN = np.array(["a", "b", "c"])[Y], np.arange(300) < 45
EXPECTED = PMPClassifier().fit(X[KNOWN], Y[KNOWN], X).predict_proba(X)


@pytest.mark.parametrize(
    "y",
    [
        *(np.where(KNOWN, NAMES, mark) for mark in ("nan", "NULL", "N/A", "?", "", "Unlabeled")),
        np.where(KNOWN, Y, np.nan),
        np.where(KNOWN, Y, None),
        pd.Series(NAMES, dtype="string").where(KNOWN),
        pd.Series(NAMES, dtype="category").where(KNOWN),
        pd.Series(Y, dtype="Int64").where(KNOWN),
        [name if known else None for name, known in zip(NAMES, KNOWN, strict=True)],
    ],
)
def test_rows_without_a_label_join_the_pool(y):
    assert_array_equal(PMPClassifier().fit(X, y).predict_proba(X), EXPECTED)


def test_they_join_a_pool_that_lacks_them():
    y = np.where(KNOWN, Y, np.nan)
    model = PMPClassifier().fit(X[:200], y[:200], X[100:])
    assert_allclose(model.eigenvalues_, Spectrum.from_features(X).eigenvalues)


@pytest.mark.parametrize(
    ("labels", "mark"), [(Y, -1), (Y * 1.0, -1), (Y, -100), (NAMES, "None"), (NAMES, "-1")]
)
def test_a_doubtful_label_needs_one_option(labels, mark):
    y = np.where(KNOWN, labels, mark)
    for job in (PMPClassifier().fit, forecast, compare_curves):
        with pytest.raises(ValueError, match=f"255 of 300 labels are '{mark}'.*missing_label="):
            job(X, y)
    assert_array_equal(PMPClassifier().fit(X, y, missing_label=mark).predict_proba(X), EXPECTED)
    assert mark in PMPClassifier().fit(X, y, missing_label="").classes_


@pytest.mark.parametrize(
    "y", [np.where(np.arange(300) % 10, -1, 1), Y - 1, np.array(["none", "low", "high"])[Y]]
)
def test_ordinary_classes_with_such_names_need_none(y):
    assert_array_equal(PMPClassifier().fit(X, y).classes_, np.unique(y))


def test_the_forecast_and_the_curves_read_them_alike():
    y = np.where(KNOWN, NAMES, "?")
    assert_array_equal(forecast(X, y).accuracy, forecast(X[KNOWN], Y[KNOWN], None, X).accuracy)
    settings = {"sizes": [10], "betas": np.array([0.0, 1.0]), "repeats": 1}
    apart = compare_curves(X[KNOWN], Y[KNOWN], X_unlabeled=X[~KNOWN], **settings)
    assert_allclose(compare_curves(X, y, **settings)[1].observed_error, apart[1].observed_error)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_tensors_give_what_their_values_give(dtype):
    torch = pytest.importorskip("torch")
    tensor = torch.tensor(X, requires_grad=True).to(getattr(torch, dtype))

    def results(X, y):
        model = PMPClassifier().fit(X[:30], y[:30], X)
        return [
            Spectrum.from_features(X).project(X),
            Spectrum.from_batches([X[:100], X[100:]]).eigenvalues,
            PMP().fit_transform(X),
            model.predict_proba(X),
            model.score(X, y),
            forecast(X[:30], y[:30], None, Pool(X)).accuracy,
            compare_curves(X, y, [10], betas=[], repeats=1, X_unlabeled=X)[0].observed_error,
        ]

    plain = results(tensor.detach().float().numpy(), Y)
    for found, expected in zip(results(tensor, torch.tensor(Y)), plain, strict=True):
        assert_array_equal(found, expected)


def test_true_and_false_columns_are_features():
    frame = pd.DataFrame(X).assign(flag=Y == 0).rename(columns=str)
    expected = Spectrum.from_features(frame.astype(float)).eigenvalues
    assert_array_equal(Spectrum.from_features(frame).eigenvalues, expected)
    assert_allclose(PMPClassifier().fit(frame[:30], Y[:30], frame).eigenvalues_, expected)
