import numpy as np
import pytest

from eigendecay import PMPClassifier, Pool, forecast
from eigendecay.estimators.classifier.reason import GUESSING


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
    assert GUESSING not in PMPClassifier().fit(X[rows], y[rows], pool).selection_.reason
    for seed in range(5):
        shuffled = np.random.default_rng(seed).permutation(y[rows])
        assert GUESSING in PMPClassifier().fit(X[rows], shuffled, pool).selection_.reason


def test_always_naming_the_common_class_is_guessing(dinov2):
    X, y, *_ = dinov2
    noise = PMPClassifier().fit(X[:1500], np.arange(1500) % 10 == 0, X).selection_
    assert noise.accuracy > 0.85
    assert GUESSING in noise.reason
    assert GUESSING not in PMPClassifier().fit(X[:300], y[:300] == 3, X).selection_.reason
