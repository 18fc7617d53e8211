"""float32 products give what float64 would, and give way to it where they cannot."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from eigendecay import PMP, PMPClassifier, Spectrum
from eigendecay.estimators.spectrum.mapping import mapped, mapped_in_single
from eigendecay.estimators.spectrum.outliers import Fence, OutlierWarning
from eigendecay.estimators.spectrum.single_precision import single_scatter

ROWS, WIDTH = 5000, 64
RNG = np.random.default_rng(0)
NOISE, ROTATION = RNG.normal(size=(ROWS, WIDTH)), np.linalg.qr(RNG.normal(size=(WIDTH, WIDTH)))[0]


def power_law(beta):
    return NOISE * np.arange(1, WIDTH + 1) ** (-beta / 2) @ ROTATION


USUAL = power_law(1)
NORMED = (USUAL - USUAL.mean(axis=1, keepdims=True)) / USUAL.std(axis=1, keepdims=True) + 1
ONE_HOT = np.hstack([np.eye(16)[RNG.integers(16, size=ROWS)] for _ in range(4)])
IN_SINGLE = {
    "usual": USUAL,
    "float16": USUAL.astype(np.float16),
    "offset": USUAL + 1e4,
    "other units": USUAL * 10.0 ** RNG.integers(-2, 3, WIDTH),
    "sorted by class": USUAL + 3 * (np.arange(ROWS) > ROWS / 2)[:, None] * ROTATION[0],
    "a constant": np.column_stack([USUAL, np.full(ROWS, 0.1)]),
    "layer norm": NORMED,
    "layer norm in float16": NORMED.astype(np.float16),
    "a few faint directions": NOISE * np.append(np.ones(60), [1e-2, 1e-3, 1e-4, 0]) @ ROTATION,
}
IN_DOUBLE = {
    "steep": power_law(6),
    "tiny": USUAL * 1e-25,
    "huge": USUAL * 1e25,
}


def narrow(X):
    return X.astype(np.float32) if X.dtype == np.float64 else X


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("name", [*IN_SINGLE, *IN_DOUBLE, "one-hot"])
def test_spectra_match_those_of_the_widened_rows(name, standardize):
    X = narrow((IN_SINGLE | IN_DOUBLE).get(name, ONE_HOT))
    assert (single_scatter(X, Fence.around(X)) is not None) == (name in IN_SINGLE)
    found, exact = (Spectrum.from_features(rows, standardize) for rows in (X, X.astype(float)))
    assert_allclose(found.eigenvalues, exact.eigenvalues, rtol=1e-4)
    assert_allclose(found.mean / X.std(dtype=float), exact.mean / X.std(dtype=float), atol=1e-6)
    assert found.moments.epsilon == exact.moments.epsilon


@pytest.mark.parametrize("X", [USUAL, NORMED], ids=["one pass", "two passes"])
def test_outliers_leave_no_trace(X):
    X, far = narrow(X), [3, 4500]
    clean = Spectrum.from_features(np.delete(X, far, axis=0).astype(float))
    X[far] = -1e30
    with pytest.warns(OutlierWarning):
        found = Spectrum.from_features(X)
    assert (found.outliers.tolist(), found.moments.count) == (far, ROWS - 2)
    assert_allclose(found.eigenvalues, clean.eigenvalues, rtol=1e-4)


@pytest.mark.parametrize("name", ["usual", "float16", "offset", "layer norm", "steep"])
def test_pmp_maps_to_within_rounding(name):
    X = narrow((IN_SINGLE | IN_DOUBLE)[name])
    pmp = PMP(beta=0).fit(X)
    exact = (X - pmp.mean_) @ pmp.matrix_
    assert (mapped_in_single(X, [pmp.matrix_], pmp.mean_) is not None) == (name in IN_SINGLE)
    assert pmp.transform(X).dtype == np.float32
    assert_allclose(pmp.transform(X), exact, atol=2e-5 * exact.std())


def test_an_offset_that_is_not_taken_off_first_needs_float64():
    X = narrow(USUAL + 1e4)
    assert mapped_in_single(X, [ROTATION]) is None
    assert_allclose(mapped(X, [ROTATION]), X.astype(float) @ ROTATION, rtol=1e-12)


@pytest.mark.parametrize("classes", [2, 16, 40])
def test_rows_on_a_boundary_get_the_class_that_float64_gives(classes):
    y = USUAL[:400, :classes].argmax(axis=1)
    model = PMPClassifier(1.0, 0.1, "squared").fit(USUAL[:400], y)
    coef, logits = model.coef_, model.decision_function(USUAL)
    if classes > 2:
        second, first = np.argsort(logits)[:, -2:].T
        coef, logits = coef[first] - coef[second], np.diff(np.sort(logits))[:, -1]
    steps = logits * (np.arange(ROWS) % 2) / np.square(coef).sum(axis=1)
    X = narrow(USUAL - steps[:, None] * coef)
    assert mapped_in_single(X, [model.coef_.T]) is not None
    assert_array_equal(model.predict(X), model.predict(X.astype(float)))
    assert_allclose(model.predict_proba(X), model.predict_proba(X.astype(float)), atol=1e-5)


@pytest.mark.parametrize("row", [0, 4321])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (np.inf, "infinity")])
def test_a_bad_value_is_named(value, word, row):
    X = narrow(USUAL)
    jobs = Spectrum.from_features, PMP().fit(X).transform
    jobs += (PMPClassifier(1.0, 0.1, "squared").fit(X[:40], X[:40, 0] > 0).predict,)
    X[row, 7] = value
    for job in jobs:
        with pytest.raises(ValueError, match=rf"{word} at index \[{row}, 7\]"):
            job(X)
