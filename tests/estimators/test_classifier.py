import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.datasets import load_digits, make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from eigendecay.estimators.classifier.estimator import PMPClassifier
from eigendecay.estimators.classifier.pool import Pool, standardised
from eigendecay.estimators.classifier.probe import Probe
from eigendecay.estimators.spectrum.covariance import Spectrum

either = pytest.mark.parametrize("propagate", [False, True])
DIGITS, DIGIT = load_digits(return_X_y=True)
ORDER = np.random.default_rng(0).permutation(len(DIGIT))
POOL, TEST = np.split(DIGITS[ORDER], [1000])
LABELS, TRUTH = np.split(DIGIT[ORDER], [1000])


def draw(k, seed=0):
    order = np.random.default_rng(seed).permutation(len(POOL))
    rows = np.concatenate([order[LABELS[order] == label][:k] for label in range(10)])
    return POOL[rows], LABELS[rows]


def probe():
    return make_pipeline(StandardScaler(), LogisticRegression())


@parametrize_with_checks([PMPClassifier(), PMPClassifier(propagate=True)])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("k", [1, 3])
def test_the_pool_helps_and_its_graph_helps_more(k):
    pool, draws = Pool(POOL), [draw(k, seed) for seed in range(4)]
    plain = np.mean([probe().fit(X, y).score(TEST, TRUTH) for X, y in draws])
    alone, linear, graph = (
        np.mean([model.fit(X, y, rows).score(TEST, TRUTH) for X, y in draws])
        for model, rows in [
            (PMPClassifier(), None),
            (PMPClassifier(), pool),
            (PMPClassifier(propagate=True), pool),
        ]
    )
    assert alone > plain - 0.01
    assert linear > alone + 0.03
    assert graph > linear + 0.03


def test_full_supervision_matches_a_probe():
    ours = PMPClassifier().fit(POOL, LABELS).score(TEST, TRUTH)
    assert ours > probe().fit(POOL, LABELS).score(TEST, TRUTH) - 0.01


def test_the_short_search_of_large_problems_is_as_good(monkeypatch):
    full = PMPClassifier(loss="logistic").fit(*draw(20), POOL)
    monkeypatch.setattr("eigendecay.estimators.classifier.search.COSTLY", 0)
    short = PMPClassifier(loss="logistic").fit(*draw(20), POOL)
    assert len(short.selection_.candidates) < len(full.selection_.candidates)
    assert short.score(TEST, TRUTH) > full.score(TEST, TRUTH) - 0.02


def test_the_exponent_follows_where_the_signal_lies():
    rng = np.random.default_rng(0)
    rotation = np.linalg.qr(rng.normal(size=(80, 80)))[0]
    white = rng.normal(size=(3000, 80))
    pool = (white * np.arange(1, 81) ** -0.75) @ rotation
    head, tail = (
        PMPClassifier().fit(pool[:150], white[:150, modes].sum(axis=1) > 0, pool).beta_
        for modes in (slice(0, 5), slice(50, 80))
    )
    assert tail <= 0.5
    assert head >= 1.5


@either
@pytest.mark.parametrize(("noise", "loss"), [(0.0, "squared"), (0.5, "auto")])
def test_confidence_tracks_accuracy(propagate, noise, loss):
    rng = np.random.default_rng(0)
    y, truth = (
        np.where(rng.random(len(v)) < noise, rng.integers(10, size=len(v)), v)
        for v in (LABELS[:300], TRUTH)
    )
    model = PMPClassifier(loss=loss, propagate=propagate).fit(POOL[:300], y, POOL)
    confidence = model.predict_proba(TEST).max(axis=1).mean()
    assert confidence == pytest.approx(model.score(TEST, truth), abs=0.07)


def test_unbalanced_classes_keep_their_odds():
    rng = np.random.default_rng(0)
    y = rng.random(3000) < 0.1
    X = rng.normal(size=(3000, 6)) + 0.7 * y[:, None]
    model = PMPClassifier().fit(X[:300], y[:300], X)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y[:300].mean(), abs=0.025)
    assert model.score(X, y) > 0.9


@pytest.mark.parametrize("classes", [2, 10])
def test_the_model_is_its_affine_map(classes):
    X, y = draw(3)
    model = PMPClassifier().fit(X, y % classes, POOL)
    logits = TEST @ model.coef_.T + model.intercept_
    assert model.coef_.shape == (1 if classes == 2 else classes, 64)
    if classes == 2:
        logits = np.column_stack([0 * logits, logits])
    np.testing.assert_allclose(model.predict_proba(TEST), softmax(logits, axis=1), atol=1e-12)


@either
@pytest.mark.parametrize(
    ("scale", "shift"), [(1e-3, 0), (1e3, 0), (1, 1e4), (np.logspace(-12, 12, 64), 0)]
)
def test_units_do_not_matter(propagate, scale, shift):
    X, y = draw(4)
    expected = PMPClassifier(propagate=propagate).fit(X, y, POOL).predict(TEST)
    model = PMPClassifier(propagate=propagate).fit(X * scale + shift, y, POOL * scale + shift)
    np.testing.assert_array_equal(model.predict(TEST * scale + shift), expected)


def test_one_label_per_class_follows_the_prior():
    model = PMPClassifier().fit(*draw(1), POOL)
    assert (model.beta_, model.ridge_, model.loss_) == (1.5, 0.125, "logistic")
    assert model.selection_.accuracy is None
    assert "prior decided" in model.selection_.reason


def test_the_selection_shows_what_was_tried():
    model = PMPClassifier().fit(*draw(5), POOL)
    selection = model.selection_
    betas, ridges, cells = selection.table()
    assert betas[0] is None
    assert {c.loss for c in selection.candidates} == {"squared", "logistic"}
    assert cells[betas.index(model.beta_), ridges.index(model.ridge_)] == (
        selection.chosen[0].accuracy
    )
    assert selection.held_out == 50
    assert sum(selection.shares) == pytest.approx(1)
    assert f"the {model.loss_} loss" in selection.reason
    np.testing.assert_allclose(model.eigenvalues_, Spectrum.from_features(POOL).eigenvalues)


@pytest.mark.parametrize("setting", [(None, 2, "squared"), (0.7, 0.01, "logistic")])
def test_given_settings_are_kept(setting):
    model = PMPClassifier(*setting).fit(*draw(3), POOL)
    assert {(c.beta, c.ridge, c.loss) for c in model.selection_.candidates} == {setting}
    assert (model.beta_, model.ridge_, model.loss_) == setting


@pytest.mark.parametrize("ridge", [1e-12, 1e6])
@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_extreme_ridges_still_classify(ridge, loss):
    assert PMPClassifier(ridge=ridge, loss=loss).fit(*draw(3), POOL).score(TEST, TRUTH) > 0.6


@either
def test_a_prepared_pool_gives_the_same_model(propagate):
    pool = Pool(POOL)
    for X, y in (draw(2), draw(3, 1)):
        fits = (PMPClassifier(propagate=propagate).fit(X, y, rows) for rows in (pool, POOL))
        np.testing.assert_array_equal(*(model.predict_proba(TEST) for model in fits))


def test_a_spectrum_serves_as_a_pool_without_rows():
    spectrum = Spectrum.from_features(POOL)
    assert PMPClassifier().fit(*draw(5), spectrum).score(TEST, TRUTH) > 0.75
    with pytest.raises(ValueError, match="needs the pool's rows"):
        PMPClassifier(propagate=True).fit(*draw(5), spectrum)


def test_labelled_rows_are_nobodys_neighbours():
    rng = np.random.default_rng(0)
    rows = np.vstack([np.eye(40)[:4] * 50, rng.normal(size=(200, 40))])
    pool = Pool(rows)
    labelled = standardised(pool.spectrum, rows[:4])
    near = pool.surroundings(labelled, classes=25, base_rank=10)
    assert np.abs(near[:, :4]).max() < 0.5 * labelled.max()


@pytest.mark.parametrize("size", [0, 1, 3])
def test_a_tiny_pool_does_no_harm(size):
    alone = PMPClassifier().fit(*draw(5)).score(TEST, TRUTH)
    assert PMPClassifier().fit(*draw(5), POOL[:size]).score(TEST, TRUTH) > alone - 0.02


def test_as_many_rows_as_features_and_no_pool():
    draws = [draw(5, seed) for seed in range(1, 5)]
    ours, plain = (
        [m.fit(*d).score(TEST, TRUTH) for d in draws] for m in (PMPClassifier(), probe())
    )
    assert np.mean(ours) > np.mean(plain) - 0.02


def test_null_directions_are_not_whitened():
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(400, 5)) @ rng.normal(size=(5, 64))).astype(np.float32)
    model = PMPClassifier(beta=0).fit(X[:30], X[:30, 0] > 0, X)
    assert np.abs(model.decision_function(rng.normal(size=(50, 64)))).max() < 20


def test_the_graph_follows_curved_classes_and_predicts_row_by_row():
    X, y = make_moons(1000, noise=0.05, random_state=0)
    X = np.cos(X @ np.random.default_rng(0).normal(size=(2, 30)) + np.arange(30))
    gains = []
    for rows in np.arange(32).reshape(4, 8):
        linear, graph = (
            PMPClassifier(propagate=p).fit(X[rows], y[rows], X[:800]) for p in (False, True)
        )
        gains.append(graph.score(X[800:], y[800:]) - linear.score(X[800:], y[800:]))
    assert np.mean(gains) > 0.05
    singly = np.vstack([graph.predict_proba(row[None]) for row in X[800:820]])
    np.testing.assert_allclose(singly, graph.predict_proba(X[800:820]), atol=1e-6)


def test_a_cluster_with_no_label_gets_finite_probabilities():
    rng = np.random.default_rng(0)
    pool = rng.normal(size=(300, 8)) + 100 * np.eye(8)[np.arange(300) % 3]
    model = PMPClassifier(propagate=True).fit(pool[[0, 1, 3, 4]], [0, 1, 0, 1], pool)
    probabilities = model.predict_proba(np.vstack([pool, pool.mean(axis=0)]))
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert model.predict(pool[[6, 7]]).tolist() == [0, 1]


@either
def test_a_class_with_one_row_is_still_predicted(propagate):
    X, y = draw(5)
    model = PMPClassifier(propagate=propagate).fit(X[4:], y[4:], POOL)
    assert model.predict(X[4:5]) == [0]
    assert model.selection_.held_out == 45
    assert np.mean(model.predict(TEST[TRUTH == 0]) == 0) > 0.2


@either
def test_copies_do_not_vouch_for_each_other(propagate):
    rng = np.random.default_rng(0)
    X, y = np.tile(rng.normal(size=(44, 60)), (5, 1)), np.tile(np.arange(44) % 4, 5)
    assert PMPClassifier(propagate=propagate).fit(X, y).selection_.accuracy < 0.5


@either
def test_copies_with_different_labels_split_the_odds(propagate):
    X = np.array([[0.0, 1], [0, 1], [1, 0], [1, 0], [1, 0]])
    model = PMPClassifier(propagate=propagate).fit(X, ["a", "b", "c", "c", "c"])
    first = model.predict_proba(X[:1])[0]
    assert first[0] == pytest.approx(first[1], abs=0.01)
    assert model.predict(X[2:3]) == ["c"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("names", [list("abcdefghijklmnopqrstuvwxy"), list(range(-2, 23))])
def test_many_classes_of_one_row_and_any_labels(names):
    model = PMPClassifier().fit(POOL[:25].astype(np.float16), np.array(names, object))
    assert model.predict(POOL[:25]).tolist() == names


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": np.zeros(20, int)}, "only one class, 0"),
        ({"y": np.linspace(0, 1, 20)}, "Unknown label type: continuous"),
        ({"y": np.array([None] * 20)}, "every value is missing"),
        ({"y": np.array(["a", 1] * 10, object)}, "different types"),
        ({"X_unlabeled": POOL[:, :60]}, "X_unlabeled has 60 features, but X has 64"),
        ({"X_unlabeled": Spectrum.from_features(POOL[:, :60])}, "has 60 features"),
        ({"X_unlabeled": POOL[0]}, "X_unlabeled must have shape"),
        ({"X_unlabeled": np.where(POOL > 15, np.nan, POOL)}, "X_unlabeled has NaN at index"),
        ({"X": np.full((20, 64), np.inf)}, r"X has infinity at index \[0, 0\]"),
        ({"X": np.ones((20, 64)), "X_unlabeled": None}, "every feature is constant"),
    ],
)
def test_bad_data_is_named(change, message):
    X, y = draw(2)
    with pytest.raises(ValueError, match=message):
        PMPClassifier().fit(**{"X": X, "y": y, "X_unlabeled": POOL} | change)


def test_the_probe_is_the_classifier_and_checks_its_own_input():
    X, y = draw(2)
    bare, full = (kind().fit(X, y, POOL) for kind in (Probe, PMPClassifier))
    np.testing.assert_array_equal(bare.predict_proba(TEST), full.predict_proba(TEST))
    with pytest.raises(ValueError, match="60 features, the model 64"):
        bare.predict(TEST[:, :60])
    with pytest.raises(ValueError, match="infinity"):
        bare.fit(X, np.where(y == 3, np.inf, y))


def test_the_commands_own_estimators_leave_scikit_learn_unloaded():
    code = "from eigendecay import compare_curves, forecast; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "eigendecay.estimators.classifier.fitting" in loaded
    assert "sklearn" not in loaded


def test_a_pool_with_reordered_columns_is_refused():
    X, y = draw(2)
    names = [f"p{i}" for i in range(64)]
    with pytest.raises(ValueError, match="same order"):
        PMPClassifier().fit(
            pd.DataFrame(X, columns=names), y, pd.DataFrame(POOL, None, names[::-1])
        )


@pytest.mark.parametrize(
    "setting",
    [{"beta": -1}, {"beta": "best"}, {"ridge": 0}, {"ridge": np.nan}, {"loss": "hinge"}],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(ValueError, match=f"{next(iter(setting))} must be"):
        PMPClassifier(**setting).fit(*draw(2))
