import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from eigendecay import PMPClassifier, Pool, Spectrum, compare_curves, forecast
from eigendecay.arrays import row_blocks
from eigendecay.estimators import moments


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
    monkeypatch.setattr(moments, "row_blocks", lambda X, size=64_000: row_blocks(X, size // 2))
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
