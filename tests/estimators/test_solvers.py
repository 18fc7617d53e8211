from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression, Ridge
from threadpoolctl import threadpool_info, threadpool_limits

from eigendecay.estimators.classifier.calibration import HeldOut
from eigendecay.estimators.classifier.folds import fingerprints, training_folds
from eigendecay.estimators.classifier.neighbours import nearest
from eigendecay.estimators.classifier.solvers import ConvergenceWarning, Design, logistic, squared
from eigendecay.estimators.threads import threads_for


def sharpness(scores, labels):
    return HeldOut(labels, np.ones(len(labels))).sharpness(scores)


def brier(logits, labels):
    return HeldOut(labels, np.ones(len(labels))).brier(logits)


def problem(rows, width, classes=3):
    rng = np.random.default_rng(rows)
    labels = np.arange(rows) % classes
    return rng.normal(size=(rows, width)) + rng.normal(size=(classes, width))[labels] + 2, labels


def scores(design, solution, rows):
    weights, intercept = design.affine(solution)
    np.testing.assert_allclose(
        solution @ design.embed(rows).T, (rows @ weights.T + intercept).T, atol=2e-3
    )
    return rows @ weights.T + intercept


@pytest.mark.parametrize("shape", [(3, 4), (20, 50), (20, 4)])
@pytest.mark.parametrize("ridge", [1e-3, 1.0, 100.0])
def test_leave_one_out_equals_refitting_with_a_fresh_intercept(shape, ridge):
    X, labels = problem(*shape)
    design, train = Design(X, labels, 3), ~np.eye(len(X), dtype=bool)
    for solution, used in zip(squared(design, train, ridge), train, strict=True):
        refit = Ridge(ridge).fit(X[used], np.eye(3)[labels[used]])
        np.testing.assert_allclose(scores(design, solution, X), refit.predict(X), atol=1e-7)


@pytest.mark.parametrize("shape", [(30, 50), (90, 4), (900, 300)])
def test_folds_of_the_squared_loss_equal_refits(shape):
    X, labels = problem(*shape)
    design, train = Design(X, labels, 3), training_folds(labels, fingerprints(X))
    for solution, used in zip(squared(design, train, 2.0), train, strict=True):
        refit = Ridge(2.0).fit(X[used], np.eye(3)[labels[used]])
        np.testing.assert_allclose(scores(design, solution, X), refit.predict(X), atol=1e-3)


@pytest.mark.parametrize("shape", [(30, 50), (90, 4)])
@pytest.mark.parametrize("ridge", [0.05, 5.0])
@pytest.mark.parametrize(("options", "error"), [({"tolerance": 1e-12}, 1e-4), ({}, 0.08)])
def test_folds_of_the_logistic_loss_match_scikit_learn(shape, ridge, options, error):
    X, labels = problem(*shape)
    design, train = Design(X, labels, 3), training_folds(labels, fingerprints(X))
    for solution, used in zip(logistic(design, train, ridge, **options), train, strict=True):
        refit = LogisticRegression(alpha=ridge, tol=1e-10, max_iter=5000).fit(X[used], labels[used])
        ours = softmax(scores(design, solution, X), axis=1)
        np.testing.assert_allclose(ours, refit.predict_proba(X), atol=error)


def test_folds_are_stratified_and_keep_copies_together():
    X, labels = problem(30, 4)
    X, labels = np.vstack([X, X[::-1], [[0, 0, 0, 1]]]), np.r_[labels, labels[::-1], 3]
    train = training_folds(labels, fingerprints(X))
    np.testing.assert_array_equal(train[:, :30], train[:, 59:29:-1])
    assert (~train).sum(axis=0).tolist() == [1] * 60 + [0]
    assert [np.bincount(labels[~used]).tolist() for used in train] == [[4, 4, 4]] * 5


def test_a_large_set_holds_out_about_a_thousand_rows():
    assert (~training_folds(np.arange(50_000) % 7, np.arange(50_000))).sum() == 1000


def test_fingerprints_tell_apart_signs_and_orders_but_not_zeros():
    keys = fingerprints(np.array([[0.0, 1, 2], [-0.0, 1, 2], [0, 2, 1], [0, -1, -2]]))
    assert keys[0] == keys[1]
    assert len(set(keys)) == 3


@pytest.mark.parametrize("factor", [1e-3, 1.0, 50.0])
def test_sharpness_recovers_the_true_logits(factor):
    rng = np.random.default_rng(0)
    logits = 2.5 * rng.normal(size=(6, 5000))
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=0)
    assert sharpness(logits * factor, labels) * factor == pytest.approx(1, rel=0.05)


@pytest.mark.parametrize("labels", [[0, 1, 2], [1, 2, 0]])
def test_sharpness_is_moderate_when_all_rows_are_right_or_all_wrong(labels):
    assert 0.5 < sharpness(np.eye(3), np.array(labels)) < 10


@pytest.mark.parametrize(
    ("shape", "outputs", "threads"),
    [((200, 4096), 10, 1), ((1000, 1000), 1, 2), ((900, 900), 100, 2)],
)
def test_only_small_fits_give_up_their_threads_and_only_for_a_while(shape, outputs, threads):
    def counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        with threads_for(np.broadcast_to(0, shape), outputs):
            assert counts() <= {threads}
        assert counts() <= {2}


def test_brier_of_even_odds():
    assert brier(np.zeros((4, 2)), np.array([0, 3])) == pytest.approx(0.75)


@pytest.mark.parametrize(("points", "count"), [(7, 7), (300, 20), (3011, 5), (70_001, 3)])
def test_nearest_equals_a_full_sort(points, count):
    rng = np.random.default_rng(0)
    queries, rows = rng.normal(size=(12, 5)), rng.normal(size=(points, 5))
    rows[-1] *= 9
    expected = np.argsort(-queries @ rows.T, axis=1)[:, :count]
    np.testing.assert_array_equal(nearest(queries, rows, count), expected)


@pytest.mark.parametrize("shape", [(30, 50), (90, 4)])
def test_weighted_folds_match_scikit_learn(shape):
    X, labels = problem(*shape)
    weights = np.random.default_rng(0).uniform(0.1, 3, len(X))
    design, train = Design(X, labels, 3, weights), training_folds(labels, fingerprints(X))
    solutions = squared(design, train, 2.0), logistic(design, train, 2.0, tolerance=1e-12)
    for least_squares, regression, used in zip(*solutions, train, strict=True):
        ridge = Ridge(2.0).fit(X[used], np.eye(3)[labels[used]], weights[used])
        np.testing.assert_allclose(scores(design, least_squares, X), ridge.predict(X), atol=1e-6)
        refit = LogisticRegression(alpha=2, tol=1e-10, max_iter=5000)
        expected = refit.fit(X[used], labels[used], weights[used]).predict_proba(X)
        ours = softmax(scores(design, regression, X), axis=1)
        np.testing.assert_allclose(ours, expected, atol=1e-4)


def test_a_held_out_row_of_weight_two_counts_as_two_rows():
    logits, labels = np.random.default_rng(0).normal(size=(3, 9)), np.arange(9) % 3
    twice = np.r_[0:9, 0:4]
    weighted, repeated = HeldOut(labels, np.bincount(twice)), HeldOut(labels[twice], np.ones(13))
    for name in ("brier", "accuracy", "sharpness"):
        expected = getattr(repeated, name)(logits[:, twice])
        assert getattr(weighted, name)(logits) == pytest.approx(expected, rel=0.05)


def test_a_solver_that_gives_up_says_so(monkeypatch):
    X, labels = problem(90, 4)
    monkeypatch.setattr("eigendecay.estimators.classifier.solvers.MAX_STEPS", 2)
    with pytest.warns(ConvergenceWarning, match="did not converge in 2 steps"):
        logistic(Design(X, labels, 3), np.ones((1, 90), bool), 1e-3)


def test_overlapping_fits_in_threads_give_blas_its_threads_back():
    first_in, second_in, first_out = Event(), Event(), Event()

    def first():
        with threads_for(np.eye(2)):
            first_in.set()
            second_in.wait(10)
        first_out.set()

    def second():
        first_in.wait(10)
        with threads_for(np.eye(2)):
            second_in.set()
            first_out.wait(10)

    with threadpool_limits(2, "blas"):
        with ThreadPoolExecutor(2) as threads:
            for job in [threads.submit(first), threads.submit(second)]:
                job.result()
        assert {p["num_threads"] for p in threadpool_info() if p["user_api"] == "blas"} == {2}
