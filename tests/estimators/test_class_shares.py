import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.preprocessing import StandardScaler

from eigendecay import PMPClassifier, Pool, forecast


@pytest.mark.parametrize(("each", "more"), [(1, 10), (2, 20), (5, 50)])
@pytest.mark.parametrize("pooled", [True, False])
def test_more_labels_of_one_class_do_no_harm(dinov2, per_class, each, more, pooled):
    X, y, test, truth = dinov2
    pool, changes = Pool(X) if pooled else None, []
    for label in range(0, 10, 2):
        draws = (
            per_class(y, each + extra * (np.arange(10) == label), label) for extra in (0, more)
        )
        before, after = (PMPClassifier().fit(X[rows], y[rows], pool) for rows in draws)
        changes.append(after.score(test, truth) - before.score(test, truth))
    assert np.mean(changes) > -0.02


def test_the_accuracy_is_not_that_of_the_most_labelled_class(dinov2, per_class):
    X, y, test, truth = dinov2
    rows = per_class(y, [11] + [1] * 9)
    assert PMPClassifier().fit(X[rows], y[rows], X).selection_.accuracy is None
    rows = per_class(y, [150] + [8] * 9)
    model = PMPClassifier().fit(X[rows], y[rows], X)
    assert model.selection_.accuracy == pytest.approx(model.score(test, truth), abs=0.1)
    assert "68% of the labels. It was weighted as 1" in model.selection_.reason
    now = forecast(X[rows], y[rows], [len(rows)], X).accuracy[0]
    assert now == pytest.approx(model.score(test, truth), abs=0.1)


def test_random_labels_keep_a_long_tail_long(dinov2):
    X, y, *_ = dinov2
    kept = np.random.default_rng(0).random(len(y)) < 0.7**y
    X, y = X[kept], y[kept]
    model = PMPClassifier().fit(X[:150], y[:150], X)
    assert model.predict_proba(X)[:, 0].mean() == pytest.approx(np.mean(y == 0), abs=0.05)
    assert "weighted" not in model.selection_.reason


def test_it_says_when_it_is_no_better_than_guessing(dinov2, per_class):
    X, y, *_ = dinov2
    pool, rows = Pool(X), per_class(y, 5)
    assert not PMPClassifier().fit(X[rows], y[rows], pool).selection_.guessing
    for seed in range(5):
        shuffled = np.random.default_rng(seed).permutation(y[rows])
        assert PMPClassifier().fit(X[rows], shuffled, pool).selection_.guessing


def test_always_naming_the_common_class_is_guessing(dinov2):
    X, y, *_ = dinov2
    noise = PMPClassifier().fit(X[:1500], np.arange(1500) % 10 == 0, X).selection_
    assert noise.accuracy > 0.85
    assert noise.guessing
    assert not PMPClassifier().fit(X[:300], y[:300] == 3, X).selection_.guessing


def long_tail(X, y, seed):
    """The rows that are kept when each class is rarer than the last, down to one in 20."""
    rng = np.random.default_rng(seed)
    kept = rng.random(len(y)) < 20.0 ** -(rng.permutation(10)[y] / 9)
    return X[kept], y[kept]


@pytest.mark.parametrize("propagate", [False, True])
def test_equal_labels_do_not_make_a_rare_class_common(dinov2, per_class, propagate):
    X, y, test, truth = dinov2
    pool, figures = Pool(X), []
    for rare in (0, 6, 8):
        rows = per_class(1 * (y == rare), 20)
        model = PMPClassifier(propagate=propagate).fit(X[rows], y[rows] == rare, pool)
        chances = model.predict_proba(test)
        assert chances.mean(axis=0) == pytest.approx(model.class_shares_, abs=0.02)
        accuracy = model.score(test, truth == rare)
        figures.append([accuracy, model.class_shares_[1], chances.max(axis=1).mean() - accuracy])
    accuracy, share, overconfidence = np.mean(figures, axis=0)
    assert accuracy > 0.9
    assert share == pytest.approx(0.1, abs=0.05)
    assert abs(overconfidence) < 0.04


@pytest.mark.parametrize("tailed", [False, True])
def test_the_shares_are_those_of_the_pool(dinov2, per_class, tailed):
    X, y = long_tail(*dinov2[:2], 0) if tailed else dinov2[:2]
    rows = per_class(y, 10)
    found = PMPClassifier().fit(X[rows], y[rows], X).class_shares_
    assert found.sum() == pytest.approx(1)
    assert np.abs(found - np.bincount(y) / len(y)).sum() / 2 < (0.18 if tailed else 0.07)


def test_without_a_pool_equal_labels_mean_equal_shares(dinov2, per_class):
    X, y, *_ = dinov2
    rows = per_class(y, 3)
    assert PMPClassifier().fit(X[rows], y[rows]).class_shares_ == pytest.approx([0.1] * 10)


def test_balanced_weights_find_the_rare_classes(dinov2):
    *pool, test, truth = dinov2
    recalls = []
    for X, y in (long_tail(*pool, seed) for seed in range(3)):
        scaler = StandardScaler().fit(X)
        X, new = scaler.transform(X), scaler.transform(test)
        plain, ours = (
            PMPClassifier(class_weight=w).fit(X[:100], y[:100], X) for w in (None, "balanced")
        )
        assert ours.class_shares_ == pytest.approx(plain.class_shares_)
        rival = LogisticRegression(class_weight="balanced").fit(X[:100], y[:100])
        recalls.append(
            [balanced_accuracy_score(truth, m.predict(new)) for m in (ours, plain, rival)]
        )
    ours, *others = np.mean(recalls, axis=0)
    assert ours > max(others) + 0.02
