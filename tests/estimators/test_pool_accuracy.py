import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_digits

from eigendecay import PMPClassifier, Pool, Spectrum, forecast


@pytest.fixture(scope="module")
def pool(dinov2):
    return Pool(dinov2[0])


def miss(model, test, truth):
    return model.selection_.accuracy - model.score(test, truth)


def test_equal_labels_give_an_unbiased_estimate_that_its_interval_covers(dinov2, pool, per_class):
    X, y, test, truth = dinov2
    draws = [per_class(y, 5, seed) for seed in range(12)]
    models = [PMPClassifier().fit(X[rows], y[rows], pool) for rows in draws]
    scores = np.array([model.score(test, truth) for model in models])
    low, high = np.transpose([model.selection_.accuracy_interval for model in models])
    assert np.mean([miss(model, test, truth) for model in models]) == pytest.approx(0, abs=0.04)
    assert np.mean((low < scores) & (scores < high)) >= 2 / 3
    assert (high - low).max() < 0.2
    assert f"(80% interval: {low[0]:.1%} to {high[0]:.1%})" in models[0].selection_.reason


def test_doubtful_labels_mislead_cross_validation_alone(dinov2, pool, per_class):
    X, y, test, truth = dinov2
    first = per_class(y, 10)
    order = np.argsort(PMPClassifier().fit(X[first], y[first], pool).predict_proba(X).max(axis=1))
    rows = np.union1d(first, order[:150])
    model = PMPClassifier().fit(X[rows], y[rows], pool)
    held_out = np.mean([label == answer for label, answer in model.selection_.outcomes])
    assert held_out < model.score(test, truth) - 0.12
    assert abs(miss(model, test, truth)) < 0.06


@pytest.mark.parametrize(
    ("count", "loss"), [(500, "auto"), (2000, "squared")], ids=["some rows", "the whole pool"]
)
def test_predictions_fed_back_are_noticed_and_widen_the_interval(
    dinov2, pool, per_class, count, loss
):
    X, y, test, truth = dinov2
    first = per_class(y, 5)
    predicted = PMPClassifier().fit(X[first], y[first], pool).predict(X[:count])
    model = PMPClassifier(loss=loss).fit(X[:count], predicted, pool)
    low, high = model.selection_.accuracy_interval
    assert model.selection_.too_neat
    assert low < model.score(test, truth) < high


@pytest.mark.parametrize("count", [50, 200])
@pytest.mark.parametrize("kind", ["Gaussian classes", "a linear rule"])
def test_true_labels_that_look_too_neat_keep_their_estimate(kind, count):
    rng, y = np.random.default_rng(0), np.arange(2000) % 10
    X = rng.normal(size=(10, 64))[y] + 2.5 * rng.normal(size=(2000, 64))
    if kind == "a linear rule":
        X = rng.normal(size=(2000, 20))
        y = np.argmax(X @ rng.normal(size=(20, 10)), axis=1)
    model = PMPClassifier().fit(X[:count], y[:count], X)
    assert abs(miss(model, X[count:], y[count:])) < 0.1
    assert count > 50 or not model.selection_.too_neat


def test_the_forecast_warns_of_predictions_fed_back(dinov2, pool, per_class):
    X, y, *_ = dinov2
    first = per_class(y, 5)
    predicted = PMPClassifier().fit(X[first], y[first], pool).predict(X[:500])
    with pytest.warns(UserWarning, match="a model's predictions"):
        forecast(X[:500], predicted, None, pool)


@pytest.mark.parametrize("load", [load_digits, load_breast_cancer])
def test_true_labels_of_an_easy_task_are_trusted(load):
    X, y = load(return_X_y=True)
    model = PMPClassifier().fit(X[::3], y[::3], X)
    assert not model.selection_.too_neat
    assert abs(miss(model, X[1::3], y[1::3])) < 0.05


def test_labels_that_mean_nothing_score_near_chance(dinov2, pool):
    model = PMPClassifier().fit(dinov2[0][:200], np.arange(200) % 10, pool)
    assert model.selection_.accuracy == pytest.approx(0.1, abs=0.06)


@pytest.mark.parametrize("given", [lambda X: None, Spectrum.from_features], ids=["no", "spectrum"])
def test_held_out_rows_stand_in_for_a_pool_without_rows(dinov2, given):
    X, y, test, truth = dinov2
    assert abs(miss(PMPClassifier().fit(X[:300], y[:300], given(X)), test, truth)) < 0.05


def test_class_weights_count_against_the_estimate_as_against_accuracy(dinov2, pool):
    X, y, test, truth = dinov2
    model = PMPClassifier(class_weight={0: 1000, 1: 0}).fit(X[:300], y[:300], pool)
    assert model.score(test, truth) < 0.5
    assert abs(miss(model, test, truth)) < 0.07
