import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import check_estimator

from eigendecay import PMP


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_scikit_learn_protocol():
    results = check_estimator(PMP(base_rank=1), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40
    with pytest.raises(NotFittedError):
        PMP().transform([[1.0]])


def test_the_tail_is_anchored_as_in_the_proof_and_the_singular_vectors_stay(rng):
    noise = rng.normal(size=(50, 4))
    left = np.linalg.qr(noise - noise.mean(axis=0))[0] * np.sqrt(50)
    right = np.linalg.qr(rng.normal(size=(4, 4)))[0]
    pmp = PMP(beta=1, base_rank=2, standardize=False)
    Z = pmp.fit_transform(left * np.sqrt([8, 4, 2, 1]) @ right + 3)
    assert_allclose(Z, left * np.sqrt([8, 4, 8 / 3, 2]) @ right, atol=1e-12)
    assert_allclose(pmp.fit_transform(Z), Z, atol=1e-12)


def test_partial_fit_equals_fit_even_after_a_transform(rng):
    X = rng.normal(size=(300, 20)) @ rng.normal(size=(20, 20))
    pmp = PMP()
    for batch in np.split(X, [1, 7, 100]):
        pmp.partial_fit(batch).transform(X)
    assert_allclose(pmp.transform(X), PMP().fit_transform(X), atol=1e-9)
    assert pmp.fit(X[:50]).spectrum_.moments.count == 50


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize(("rows", "rank"), [(500, 5), (20, 64)])
def test_null_directions_are_never_amplified(rng, dtype, standardize, rows, rank):
    X = rng.normal(size=(rows + 200, rank)).astype(dtype) @ rng.normal(size=(rank, 64)).astype(
        dtype
    )
    pmp = PMP(beta=0, base_rank=2, standardize=standardize).fit(X[:rows])
    assert pmp.spectrum_.rank == min(rank, rows - 1)
    held_out = X[rows:] + rng.normal(size=(200, 64)) / 100
    assert pmp.transform(held_out).var() < 2 * pmp.transform(X[:rows]).var()


def test_constant_duplicate_and_tiny_columns(rng):
    a, b, c = rng.normal(size=(3, 1000))
    X = np.column_stack([a, a, np.full(1000, 14.62), 1e-12 * b, c])
    pmp = PMP(beta=0, base_rank=1).fit(X)
    Z = pmp.transform(X)
    assert pmp.spectrum_.rank == 3
    assert_allclose(Z[:, 2], 0, atol=1e-12)
    assert_allclose(Z[:, 0], Z[:, 1], atol=1e-12)
    assert np.corrcoef(Z[:, 3], b)[0, 1] > 0.99


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"beta": -1}, "beta must be"), ({"beta": np.nan}, "beta"), ({"base_rank": 0}, "base_rank")],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        PMP(**settings).partial_fit(np.eye(3))


@pytest.mark.parametrize("rows", [50, 99, 100, 101, 110, 150, 200])
@pytest.mark.parametrize("decay", [0, 0.5, 1])
def test_new_rows_are_not_inflated_however_few_were_fitted(rng, rows, decay):
    X = rng.normal(size=(rows + 500, 100)) * np.arange(1, 101) ** -float(decay)
    X = X @ np.linalg.qr(rng.normal(size=(100, 100)))[0]
    pmp = PMP(beta=0).fit(X[:rows])
    assert pmp.transform(X[rows:]).std() < 1.6 * pmp.transform(X[:rows]).std()


def test_few_rows_still_whiten_what_they_can(rng):
    X = rng.normal(size=(2100, 100)) / np.arange(1, 101)
    Z = PMP(beta=0, base_rank=1, standardize=False).fit(X[:100]).transform(X[100:])
    assert X.var(axis=0)[0] / X.var(axis=0)[29] > 800
    assert Z.var(axis=0)[0] / Z.var(axis=0)[29] < 2
