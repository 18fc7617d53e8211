from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

from eigendecay import compare_curves
from eigendecay.estimators.comparison import Crossing, crossings
from eigendecay.estimators.comparison.feature_fits import FeatureFits
from eigendecay.estimators.comparison.gram_fits import GramFits, after_pmp
from eigendecay.estimators.comparison.inputs import gram_rows
from eigendecay.estimators.comparison.repeats import without_repeats
from eigendecay.estimators.comparison.subsets import rings
from eigendecay.estimators.spectrum.outliers import OutlierWarning
from eigendecay.theory import laplace_kernel, ntk_kernel, pmp_spectrum, rbf_kernel

RNG = np.random.default_rng(0)
X = RNG.normal(size=(240, 4))
Y = (X[:, 0] * X[:, 1] > 0).astype(int)
K = rbf_kernel(X, bandwidth=1.5)
quick = partial(compare_curves, sizes=[10, 120], repeats=2)


def test_kernels_learn_what_linear_features_cannot_and_are_named():
    found = compare_curves(X, Y, [30, 120], kernel=["linear", "rbf", "laplace:2", "ntk:2", "nngp"])
    assert [curve.name for curve in found] == [
        "linear, standardised",
        "rbf bandwidth 1.41, standardised",
        "laplace bandwidth 2, standardised",
        "ntk depth 2, standardised",
        "nngp depth 1, standardised",
    ]
    assert found[0].observed_accuracy[-1] < 0.6
    for curve in found[1:]:
        assert curve.observed_accuracy[-1] > 0.8
        assert curve.worst_gap < 0.12
        assert_allclose(curve.predicted_accuracy, curve.observed_accuracy, atol=0.06)


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("linear", lambda A, B: A @ B.T),
        ("laplace:2", partial(laplace_kernel, bandwidth=2)),
        ("ntk:3", partial(ntk_kernel, depth=3)),
    ],
)
@pytest.mark.parametrize("ridge", [0, 0.3])
def test_a_name_a_function_and_a_gram_matrix_agree(name, function, ridge):
    named, called = quick(X + 1, Y, kernel=[name, function], standardize=False, ridge=ridge)
    (given,) = quick(function(X + 1, X + 1), Y, kernel="precomputed", ridge=ridge)
    assert given.name == "precomputed, as given"
    for curve in (called, given):
        assert_allclose(curve.observed_error, named.observed_error, rtol=1e-6)
        assert_allclose(curve.predicted_error, named.predicted_error, rtol=1e-4)


def test_functions_of_one_name_are_told_apart():
    found = quick(X, Y, sizes=[10], kernel=[partial(rbf_kernel, bandwidth=b) for b in (1, 2)])
    assert [curve.kernel for curve in found] == ["rbf_kernel", "rbf_kernel (2)"]


def test_unlabelled_rows_of_a_gram_matrix_leave_with_their_columns():
    known = np.arange(240) % 3 > 0
    (part,) = quick(K[np.ix_(known, known)], Y[known], sizes=[60], kernel="precomputed")
    (whole,) = quick(K, np.where(known, Y, np.nan), sizes=[60], kernel="precomputed")
    assert_allclose(whole.observed_error, part.observed_error)


def test_repeated_rows_do_not_reach_the_test_set():
    (once,) = quick(X, Y, kernel="rbf")
    with pytest.warns(UserWarning, match="240 of 480 labelled rows repeat"):
        (twice,) = quick(X.repeat(2, axis=0), Y.repeat(2), kernel="rbf")
    assert_allclose(twice.observed_error, once.observed_error)


@pytest.mark.parametrize("rows", [X.round(), X * (X[:, :1] > -1), X[[*range(239), 7]]])
def test_discrete_dead_and_rare_repeats_stay(rows):
    assert len(without_repeats(rows, np.arange(240))) == 240


def test_a_corrupt_row_of_a_gram_matrix_is_left_out():
    rows = np.vstack([X, np.full(4, -9999)])
    with pytest.warns(OutlierWarning, match="'240'"):
        (found,) = quick(ntk_kernel(rows), np.append(Y, 0), kernel="precomputed")
    (clean,) = quick(ntk_kernel(X), Y, kernel="precomputed", keep_outliers=True)
    assert_allclose(found.observed_error, clean.observed_error, rtol=1e-4)


def test_a_normalised_kernels_rounding_makes_no_outliers():
    diagonal = 1e-15 * np.random.default_rng(0).integers(2, size=240)
    diagonal[5] = 1e-7
    assert len(gram_rows(K + np.diag(diagonal), Y, None, None, False).labelled) == 240


BFLOAT16 = ((K.astype(np.float32).view(np.uint32) + 2**15) & 0xFFFF0000).view(np.float32)


@pytest.mark.parametrize("rounded", [K.round(3), K.round(4).astype(np.float32), BFLOAT16])
def test_a_rounded_gram_matrix_is_still_a_gram_matrix(rounded):
    (exact,), (found,) = (quick(gram, Y, kernel="precomputed") for gram in (K, rounded))
    assert_allclose(found.observed_error, exact.observed_error, rtol=0.05)
    assert_allclose(found.predicted_error, exact.predicted_error, rtol=0.05)
    with pytest.raises(ValueError, match="not positive semi-definite"):
        quick(rounded - 0.5 * np.eye(240, dtype=rounded.dtype), Y, kernel="precomputed")


def test_a_kernel_of_a_gram_matrix_is_questioned():
    with pytest.warns(UserWarning, match="the kernel to name is 'precomputed'"):
        quick(K, Y, sizes=[10], kernel="rbf")


def test_pmp_gives_a_kernel_the_spectrum_asked_for():
    before = np.linalg.eigvalsh(K)[::-1]
    (shaped,) = after_pmp(K, np.vstack([K, K]), [1.5])
    after = np.linalg.eigvalsh(shaped)[::-1]
    assert_allclose(after[:120], pmp_spectrum(before[:120], 1.5), rtol=1e-6)
    assert_allclose(after[120:], before[120:] * after[119] / before[119], rtol=1e-3, atol=1e-8)


@pytest.mark.parametrize(
    ("dtype", "ridge"), [(np.float32, 2.0), (np.float64, 2.0), (np.float64, 0)]
)
def test_shared_products_give_each_subsets_own_fit(dtype, ridge):
    rng = np.random.default_rng(0)
    rows, targets = rng.normal(size=(130, 20)), rng.normal(size=(100, 3))
    gains, sizes = [np.ones(20), np.geomspace(3, 0.1, 20)], np.array([1, 12, 13, 26, 44, 97, 100])
    fits = FeatureFits(rows[:100].astype(dtype), rows[100:].astype(dtype), targets, gains, False)
    grams = GramFits(rows @ rows[:100].T, targets, False)
    scored = np.zeros((10, 101, 30))
    for ring in rings(100, 30, sizes, repeats=10, seed=0):
        found, by_gram = fits.scores(ring, [ridge] * 2, [9, 9]), grams.scores(ring, [ridge], [9])
        for first, counts in enumerate(ring.sizes):
            scored[ring.first_repeat + first, counts, ring.test] += 1
            for Z, scores in [*((rows * g, next(found)) for g in gains), (rows, next(by_gram))]:
                for at, size in enumerate(counts):
                    chosen = ring.rows(first, size)
                    inverse = np.linalg.pinv(Z[chosen].T @ Z[chosen] + ridge * np.eye(20), 1e-12)
                    wanted = Z[100:][ring.test] @ inverse @ Z[chosen].T @ targets[chosen]
                    assert_allclose(scores[:, at], wanted, atol=1e-4)
    assert (scored[:, sizes[:-1]] == 1).all()


def test_rare_columns_do_not_let_one_row_decide():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=800)
    rare = (rng.random((800, 40)) < 0.004) * rng.lognormal(sigma=3, size=(800, 40))
    rows = np.hstack([np.eye(3, 10)[y] * 2 + rng.normal(size=(800, 10)), rare])
    for curve in compare_curves(rows, y, [20, 100, 400], betas=[1], keep_outliers=True):
        assert "clipped" in curve.name
        assert curve.worst_gap < 0.2
        assert curve.observed_error[-1] < 0.45


def test_crossings_are_interpolated_and_ties_are_not_counted():
    (curve,) = quick(X, Y, sizes=[1, 10, 100], kernel="linear")
    flat = replace(curve, kernel="flat", predicted_error=np.ones(3), observed_error=np.ones(3))
    steep = replace(
        flat,
        kernel="steep",
        predicted_error=np.array([2, 1.25, 0.8]),
        observed_error=np.array([2, 1.2, 0.999]),
    )
    assert crossings([steep, flat]) == [
        Crossing(flat.name, steep.name, pytest.approx(10**1.5), None)
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": K}, r"is it a Gram matrix\? If so, give kernel='precomputed'"),
        ({"kernel": "poly"}, "unknown kernel 'poly'"),
        ({"kernel": "rbf:0"}, "bandwidth of rbf must be positive"),
        ({"kernel": "rbf:wide"}, "a number after its colon"),
        ({"kernel": "ntk:1.5"}, "depth of ntk must be a whole number"),
        ({"kernel": K}, "Give a Gram matrix as X"),
        ({"kernel": []}, "empty"),
        ({"kernel": ["rbf", "precomputed"]}, "cannot be compared"),
        ({"kernel": "precomputed"}, "square Gram matrix"),
        ({"X": np.triu(K), "kernel": "precomputed"}, "not symmetric"),
        ({"X": 1 - K, "kernel": "precomputed"}, "not positive semi-definite"),
        ({"X": K, "kernel": "precomputed", "X_unlabeled": K}, "takes no X_unlabeled"),
        ({"kernel": lambda A, B: A @ A.T}, r"must have shape \(180, 120\)"),
        ({"kernel": lambda A, B: np.tanh(A @ B.T)}, "lambda is not positive semi-definite"),
        ({"X": X[[*range(239), 7]], "kernel": "rbf", "ridge": 0}, "rows 7 and 239 .* duplicates"),
        ({"X": np.ones((240, 3)), "kernel": "rbf"}, "constant"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        quick(**{"X": X, "y": Y} | change)
