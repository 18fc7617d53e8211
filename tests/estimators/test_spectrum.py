import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from eigendecay import PMP, PMPClassifier, Pool, Spectrum, compare_curves, forecast
from eigendecay.arrays import row_blocks
from eigendecay.estimators.spectrum import moments


@pytest.fixture
def X():
    rng = np.random.default_rng(0)
    rotation = np.linalg.qr(rng.normal(size=(32, 32)))[0]
    return rng.normal(size=(3000, 32)) / np.arange(1, 33) @ rotation


@pytest.mark.parametrize("standardize", [True, False])
def test_a_large_offset_in_float32_matches_two_passes_in_float64(X, standardize):
    shifted = (X + 1e4).astype(np.float32)
    wide = shifted.astype(np.float64)
    two_pass = np.corrcoef(wide.T) if standardize else np.cov(wide.T, bias=True)
    streamed = Spectrum.from_batches(np.array_split(shifted, 17), standardize)
    assert_allclose(streamed.eigenvalues, np.linalg.eigvalsh(two_pass)[::-1], rtol=1e-9)


def test_shards_and_blocks_merge_to_the_whole(X, monkeypatch):
    X[:1000] += 5
    whole = Spectrum.from_features(X)
    first, second, third = (Spectrum.from_features(part) for part in np.split(X, [1, 1000]))
    monkeypatch.setattr(moments, "row_blocks", lambda X, size: row_blocks(X, size // 16))
    for merged in (third + (first + second), Spectrum.from_features(X)):
        assert_allclose(merged.eigenvalues, whole.eigenvalues, rtol=1e-9)
        assert merged.rankme == pytest.approx(whole.rankme)
    X[2500, 3] = np.inf
    with pytest.raises(ValueError, match=r"infinity at index \[2500, 3\]"):
        Spectrum.from_features(X)


@pytest.mark.parametrize("standardize", [True, False])
def test_rankme_uses_the_singular_values_of_the_matrix_as_given(X, standardize):
    def rankme(features):
        return Spectrum.from_features(features, standardize).rankme

    assert rankme(np.diag([3.0, 1.0])) == pytest.approx(1.755, abs=5e-4)
    assert rankme(np.zeros((4, 3))) == 0
    shares = np.linalg.svd(X + 1, compute_uv=False)
    shares /= shares.sum()
    assert rankme(X + 1) == pytest.approx(np.exp(-shares @ np.log(shares)))


@pytest.mark.parametrize(("dtype", "rank"), [(np.float16, 8), (np.float32, 16), (np.float64, 16)])
@pytest.mark.parametrize("widen", [False, True])
def test_what_is_null_depends_on_the_precision(dtype, rank, widen):
    rng = np.random.default_rng(0)
    scales = np.repeat([1.0, 1e-4], 8)
    features = (rng.normal(size=(500, 16)) * scales @ rng.normal(size=(16, 64))).astype(dtype)
    assert Spectrum.from_features(features.astype(float) if widen else features).rank == rank


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("dtype", [np.float16, np.float64])
def test_few_rows_give_what_their_scatter_would(monkeypatch, standardize, dtype):
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(30, 20)) @ rng.normal(size=(20, 100)) + 5).astype(dtype)
    X[:, 7] = 3

    def results():
        spectrum = Spectrum.from_batches(np.split(X, [1, 12]), standardize)
        pmp = PMP(0.5, 3, standardize).fit(X)
        assert_allclose(spectrum.eigenvectors.T @ spectrum.eigenvectors, np.eye(100), atol=1e-10)
        assert_allclose(pmp.transform(X), (X - pmp.mean_) @ pmp.matrix_, atol=1e-5)
        return spectrum, [spectrum.eigenvalues, spectrum.rankme, abs(spectrum.axes), pmp.matrix_]

    wide, found = results()
    monkeypatch.setattr(moments, "WIDE", 0)
    square, expected = results()
    assert (wide.moments.scatter, square.moments.scatter.shape) == (None, (100, 100))
    assert wide.rank == 20
    for ours, theirs in zip(found, expected, strict=True):
        assert_allclose(ours, theirs, rtol=1e-7, atol=1e-10)


def test_batches_outgrow_their_rows_without_a_seam(X):
    streamed = Spectrum.from_batches(np.array_split(X[:200], 40))
    assert streamed.moments.root.size == 0
    assert_allclose(streamed.eigenvalues, np.linalg.eigvalsh(np.corrcoef(X[:200].T))[::-1])


def test_few_rows_never_cost_the_features_squared():
    X, y = np.random.default_rng(0).normal(size=(40, 3000)), np.arange(40) % 2
    jobs = PMP().fit_transform, PMPClassifier().fit, compare_curves
    tracemalloc.start()
    repr(Spectrum.from_features(X))
    for job in jobs:
        job(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 3000**2 / 2


def test_a_value_close_to_null_is_judged_along_its_own_direction():
    a, b, c = np.random.default_rng(0).normal(size=(3, 500))
    X = np.column_stack([100 + a, 100 + 3 * a, 1e-3 * b, c]).astype(np.float16)
    spectrum = Spectrum.from_features(X, standardize=False)
    assert spectrum.rank == 3
    assert spectrum.eigenvalues[2] == pytest.approx(1e-6, rel=0.2)


def test_integers_are_exact_however_few_bits_they_take():
    years = 2000.0 + np.random.default_rng(0).integers(0, 2, size=(100, 3))
    assert Spectrum.from_features(years).rank == 3


def test_constant_features():
    spectrum = Spectrum.from_features(np.full((7, 3), 14.62))
    assert (spectrum.rank, spectrum.nesum, spectrum.rankme) == (0, 0, pytest.approx(1))


def test_principal_coordinates_have_the_eigenvalues_as_covariance(X):
    spectrum = Spectrum.from_features(X)
    coordinates = spectrum.project(X)
    assert_allclose(coordinates.T @ coordinates / len(X), np.diag(spectrum.eigenvalues), atol=1e-10)


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ([[1.0, 2.0], [3.0, np.nan]], r"NaN at index \[1, 1\]"),
        (np.empty((0, 3)), "no rows"),
        ([1.0, 2.0], r"shape \(rows, features\)"),
        ([["a"]], "real numbers"),
        ([[1e200], [0.0]], "overflow"),
        (np.zeros((2, 20_000)), "transposed"),
    ],
)
def test_bad_input_is_named(features, message):
    with pytest.raises(ValueError, match=message):
        Spectrum.from_features(features)


def test_unlike_spectra_do_not_merge(X):
    with pytest.raises(ValueError, match="32 features with 5"):
        Spectrum.from_features(X) + Spectrum.from_features(X[:, :5])
    with pytest.raises(ValueError, match="standardised"):
        Spectrum.from_features(X) + Spectrum.from_features(X, standardize=False)


def test_reordered_columns_are_refused(X):
    frame, y = pd.DataFrame(X[:100]).add_prefix("f"), np.arange(100) % 2
    reordered, spectrum = frame.iloc[:, ::-1], Spectrum.from_features(frame)
    for call in (
        lambda: spectrum + Spectrum.from_features(reordered),
        lambda: spectrum.project(reordered),
        lambda: compare_curves(frame, y, X_unlabeled=reordered),
        lambda: forecast(frame, y, X_unlabeled=reordered),
        lambda: PMPClassifier().fit(frame, y, X_unlabeled=Pool(reordered)),
    ):
        with pytest.raises(ValueError, match="in the same order"):
            call()
