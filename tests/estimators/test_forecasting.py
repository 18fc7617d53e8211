import numpy as np
import pytest
from numpy.testing import assert_allclose

from eigendecay import PMPClassifier, Pool, forecast, suggest
from eigendecay.cli.demo import DEMO_FILE
from eigendecay.estimators.classifier.examples import examples
from eigendecay.estimators.classifier.fitting import fit_classifier
from eigendecay.estimators.classifier.search import Grid
from eigendecay.estimators.forecasting.clustering import Clustering
from eigendecay.theory.separation import accuracy_at, separation_at


@pytest.fixture(scope="module")
def real():
    with np.load(DEMO_FILE) as file:
        return file["X"], file["y"], Pool(file["X"][:2500])


def draw(y, k, seed=0):
    order = np.random.default_rng(seed).permutation(len(y))
    return np.concatenate([order[y[order] == label][:k] for label in np.unique(y)])


def blobs(rows, features, distance, classes=4):
    rng = np.random.default_rng(0)
    y = np.arange(rows) % classes
    return distance * np.eye(classes, features)[y] + rng.normal(size=(rows, features)), y


def test_separation_matches_simulated_scores():
    scores = np.random.default_rng(0).normal(size=(100_000, 30))
    scores[:, 0] += 2.2
    simulated = np.mean(scores.argmax(axis=1) == 0)
    assert accuracy_at(2.2, 30) == pytest.approx(simulated, abs=0.005)
    assert separation_at(simulated, 30) == pytest.approx(2.2, abs=0.02)


def test_five_labels_a_class_foretell_fifty(real):
    X, y, pool = real
    many = draw(y[:2500], 50)
    truth = PMPClassifier().fit(X[many], y[many], pool).score(X[2500:], y[2500:])
    draws = [draw(y[:2500], 5, seed) for seed in range(8)]
    found = [forecast(X[rows], y[rows], [50, 500], pool) for rows in draws]
    now, later = np.mean([f.accuracy for f in found], axis=0)
    assert abs(later - truth) < 0.05 < truth - now
    assert sum(f.low[1] < truth < f.high[1] for f in found) >= 5
    assert all(f.high[1] - f.low[1] < 0.2 for f in found)


@pytest.mark.parametrize("propagate", [False, True])
def test_it_starts_at_the_accuracy_that_the_fit_reports(real, propagate):
    X, y, pool = real
    rows = draw(y[:2500], 5)
    fitted = PMPClassifier(propagate=propagate).fit(X[rows], y[rows], pool).selection_
    found = forecast(X[rows], y[rows], [50], pool, propagate=propagate)
    assert_allclose(
        [*found.accuracy, *found.low, *found.high],
        [fitted.accuracy, *fitted.accuracy_interval],
        atol=5e-4,
    )


def test_suggested_labels_count_for_more(real):
    X, y, pool = real
    rows = draw(y[:2500], 5)
    plain, chosen = (forecast(X[rows], y[rows], [50, 200], pool, suggested=s) for s in (0, 1))
    assert chosen.accuracy[0] == pytest.approx(plain.accuracy[0])
    assert chosen.accuracy[1] > plain.accuracy[1] + 0.003


def test_suggested_labels_at_hand_are_recognised(real):
    X, y, pool = real
    typicality = []
    for rows in (draw(y[:2500], 5), suggest(X[:1000], 50)):
        given = examples(X[rows], y[rows], pool, "")
        typicality.append(Clustering.of(given, fit_classifier(given, Grid())).typicality)
    assert abs(typicality[0]) < 0.35 < 0.5 < typicality[1]


def test_a_model_tuned_without_held_out_rows_gets_a_forecast(real):
    X, y, pool = real
    rows = np.union1d(draw(y[:2500], 1), [r for r in draw(y[:2500], 2) if y[r] < 6])
    model = PMPClassifier().fit(X[rows], y[rows], pool)
    found = forecast(X[rows], y[rows], None, pool)
    assert model.selection_.accuracy is None
    assert found.low[0] - 0.05 < model.score(X[2500:], y[2500:]) < found.high[0] + 0.05


def test_labels_needed_inverts_the_curve(real):
    X, y, pool = real
    rows = draw(y[:2500], 5)
    found = forecast(X[rows], y[rows], [300], pool)
    needed = found.labels_needed(found.accuracy[0])
    assert needed.fewest < needed.expected == pytest.approx(300, abs=3)
    assert found.labels_needed(found.low[0]).most == pytest.approx(300, abs=3)
    assert found.labels_needed(0.999).expected is None
    with pytest.raises(ValueError, match="between 0 and 1"):
        found.labels_needed(90)


def test_labels_that_mean_nothing_promise_little(real):
    X, _, pool = real
    found = forecast(X[:200], np.arange(200) % 10, [2000], pool)
    assert found.accuracy[0] < 0.2


def test_few_features_level_off():
    X, y = blobs(4000, 4, distance=1.5)
    found = forecast(X[:200], y[:200], [200, 20_000], X)
    assert found.low[1] < accuracy_at(1.5, 4) < found.high[1]
    assert 0 < found.accuracy[1] - found.accuracy[0] < 0.03


def test_scale_and_names_do_not_matter():
    X, y = blobs(400, 30, distance=2)
    plain = forecast(X[:24], y[:24], X_unlabeled=X)
    named = forecast(1e3 * X[:24], np.array(list("abcd"))[y[:24]], X_unlabeled=1e3 * X)
    assert plain.sizes.tolist() == [24, 48, 120, 240, 480]
    assert_allclose(named.accuracy, plain.accuracy, atol=1e-3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("distance", [0, 2, 50])
@pytest.mark.parametrize(
    "rows", [[0, 1, 4, 5], [0, 1, 2, 4, 5, 8, 9], [0, 0, 1, 4, 5, 5], range(40)]
)
def test_tiny_lopsided_and_duplicated_sets_give_an_ordered_band(rows, distance):
    X, y = blobs(40, 60, distance)
    found = forecast(X[rows], y[rows])
    assert (np.diff([0 * found.low, found.low, found.accuracy, found.high], axis=0) >= 0).all()
    assert (found.high <= 1).all()
    assert (np.diff(found.accuracy) >= 0).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": np.zeros(12)}, "only one class"),
        ({"y": np.arange(12)}, "two different labelled rows"),
        ({"y": np.arange(11) % 4}, "X has 12 rows"),
        ({"suggested": "no"}, "suggested must be True or False"),
        ({"sizes": [3]}, "at least 4"),
        ({"sizes": [10**7]}, "at most 12,000"),
        ({"X_unlabeled": np.eye(7)}, "7 features"),
        ({"X": np.full((12, 5), np.nan)}, "NaN"),
    ],
)
def test_bad_input_is_named(change, message):
    X, y = blobs(12, 5, distance=2)
    with pytest.raises(ValueError, match=message):
        forecast(**{"X": X, "y": y} | change)


@pytest.mark.parametrize("order", [1, -1])
def test_a_class_whose_only_row_is_also_in_another(order):
    X, y = blobs(12, 5, distance=3, classes=2)
    found = forecast(np.vstack([X, X[:1]])[::order], np.append(y, 2)[::order])
    assert 0.5 < found.accuracy[0] < 1
