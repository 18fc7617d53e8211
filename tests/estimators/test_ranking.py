"""Ranking encoders, with and without labels."""

import math
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.linear_model import Ridge

from eigendecay import OutlierWarning, rank_encoders
from eigendecay.estimators import Ranking, constants
from eigendecay.estimators.ranking.measures import Measures, leave_one_out
from eigendecay.estimators.ranking.order import weighting

ROWS = 600
Y = np.arange(ROWS) % 8
FEW = np.where(np.arange(ROWS) < 40, Y, np.nan)


def encoder(signal, width=32, y=Y, seed=0):
    rng = np.random.default_rng(seed)
    return signal * rng.normal(size=(8, width))[y] + rng.normal(size=(len(y), width))


@pytest.mark.parametrize(("y", "used"), [(None, 0), (FEW, 40), (Y, ROWS)])
def test_signal_beats_wide_noise_and_a_collapse_gets_no_score(y, used):
    features = {"flat": encoder(2) + 99, "noise": encoder(0, 128), "weak": encoder(0.3)}
    ranking = rank_encoders(features | {"good": encoder(1)}, y)
    assert list(ranking.scores) == ["good", "weak", "noise"]
    assert (ranking.unranked, ranking.labels) == ({"flat": "collapsed"}, used)
    assert math.isnan(ranking.chance("flat", "good"))


def test_labels_find_the_encoder_whose_clusters_are_the_classes():
    other = np.random.default_rng(1).permutation(Y)
    features = {"other": encoder(2, y=other), "ours": encoder(0.7)}
    assert rank_encoders(features).pick == "other"
    assert str(rank_encoders(features, FEW)).startswith("Pick 'ours'.")


def test_scale_precision_and_repeated_columns_give_no_lead():
    X = encoder(1)
    alike = {"small": 1e-60 * X, "half": X.astype(np.float16), "twice": np.hstack([X, X])}
    ranking = rank_encoders({"X": X} | alike, FEW)
    assert_allclose(list(ranking.scores.values()), 0, atol=0.02)
    assert len(ranking.tied) == 3
    assert "cannot be told apart" in str(ranking)


def test_each_gets_equally_many_rows_and_labels_and_copies_do_not_count():
    X = encoder(1)
    features = {"all": X, "part": X[:200], "thrice": np.tile(X[:300], (3, 1)), "few": X[:99]}
    y = {"all": Y, "thrice": np.tile(Y[:300], 3), "few": Y[:99]}
    y["part"] = np.where(np.arange(200) < 40, Y[:200], -1)
    ranking = rank_encoders(features, y, missing_label=-1)
    assert (ranking.rows, ranking.labels, list(ranking.unranked)) == (200, 40, ["few"])
    assert rank_encoders({"thrice": features["thrice"]}).rows == 300


def test_rows_that_fall_on_one_point_are_no_cluster():
    X = encoder(0.5)
    dead = np.where(np.arange(ROWS)[:, None] < 240, 1e-4 * encoder(0, seed=1), X)
    assert rank_encoders({"dead": dead, "zero": dead.round(2), "X": X}).pick == "X"


def test_features_with_one_value_per_class_keep_their_labels():
    ranking = rank_encoders({"weak": encoder(0.3), "answers": np.eye(8)[Y]}, FEW)
    assert (ranking.pick, ranking.labels) == ("answers", 40)


def test_an_outlier_is_named_and_left_out():
    X = encoder(1)
    X[17] = -9999
    with pytest.warns(OutlierWarning, match=r"features\['a'\] has 1 row .*17"):
        ranking = rank_encoders({"a": X, "b": np.delete(X, 17, axis=0)})
    assert ranking.scores == {"a": 0, "b": 0}


def test_two_classes_may_lie_on_a_line():
    features = {"line": encoder(9, y=Y % 2), "weak": encoder(0.1, y=Y % 2)}
    assert rank_encoders(features).unranked == {"line": "collapsed"}
    assert rank_encoders(features, Y % 2).pick == "line"


def test_one_label_per_class_cannot_be_held_out():
    with pytest.warns(UserWarning, match="uses no labels"):
        assert not rank_encoders({"a": encoder(1)}, np.where(np.arange(ROWS) < 8, Y, np.nan)).labels


@pytest.mark.parametrize(
    ("features", "y", "cause"),
    [
        ([encoder(1)], None, "must map each"),
        ({"a": encoder(1) * np.nan}, None, r"features\['a'\] has NaN"),
        ({"a": encoder(1)}, Y[:5], "has 600 rows but y"),
        ({"a": encoder(1)}, {"b": Y}, "no labels for 'a'"),
        ({"a": encoder(1)}, 0 * Y, "only one class"),
    ],
)
def test_bad_input(features, y, cause):
    with pytest.raises(ValueError, match=cause):
        rank_encoders(features, y)


def test_chances_and_verdicts():
    ranking = Ranking({"a": 0, "b": -0.1, "c": -0.3, "d": -9}, {}, 3000, 0, doubt=0.1)
    assert ranking.chance("a", "b") == pytest.approx(math.e / (1 + math.e))
    assert (ranking.tied, ranking.chance("a", "d")) == (["b"], 0.99)
    assert "73%" in str(ranking)
    assert rank_encoders({"a": np.ones((200, 3))}).pick is None


def test_doubt_falls_with_labels_rows_and_classes():
    doubts = [weighting(*counts)[1] for counts in [(0, 100), (0,), (35,), (50,), (10**6,)]]
    assert doubts == sorted(set(doubts), reverse=True)
    assert weighting(50, classes=2)[1] > weighting(50, classes=10)[1] == weighting(50)[1]
    assert_allclose(weighting(50)[0], constants.RANKING_WEIGHTS[50])


@pytest.mark.parametrize("width", [20, 200, 900])
def test_signal_rank_counts_what_stands_above_the_noise(width):
    assert Measures(encoder(0, width)).signal_rank == 0
    # Columns of equal variance keep the noise white once they are standardised.
    centres = np.random.default_rng(0).permuted(np.tile([[2], [-2]], (4, width)), axis=0)
    assert 6 < Measures(centres[Y] + encoder(0, width)).signal_rank <= 7


@pytest.mark.parametrize("width", [4, 30])
@pytest.mark.parametrize("intercept", [False, True])
def test_leave_one_out_equals_refitting(width, intercept):
    X, targets = encoder(1, width)[:12], np.eye(8)[Y[:12]]
    X -= X.mean(axis=0)
    model, rest = Ridge(0.7, fit_intercept=intercept), ~np.eye(12, dtype=bool)
    refitted = [model.fit(X[kept], targets[kept]).predict(X[~kept])[0] for kept in rest]
    assert_allclose(*leave_one_out(X, targets, [0.7], intercept), refitted, atol=1e-9)


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks" / "accuracy")
    return import_module


def test_the_benchmarks_spanning_tree(script):
    peers, plane = script("ranking_peers"), np.random.default_rng(0).random((800, 2))
    distances = cdist(plane[:50], plane[:50])
    assert peers.tree_length(distances) == pytest.approx(minimum_spanning_tree(distances).sum())
    assert peers.intrinsic_dimension(plane) == pytest.approx(2, abs=0.25)


def test_the_benchmark_runs_on_any_labelled_files(script, tmp_path, capsys):
    paths = [tmp_path / "blobs" / "ab"[i % 2] / f"{i}.npz" for i in range(4)]
    for path, signal in zip(paths, (0, 0.3, 0.5, 1), strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(path, X=encoder(signal)[:300], y=Y[:300])
    script("encoder_ranking").main(list(map(str, paths)))
    assert "| eigendecay, 20 per class | 1.00 |" in capsys.readouterr().out


def test_labels_of_different_data_sets_are_questioned():
    rows = np.random.default_rng(0).normal(size=(200, 8))
    labels = {"few": np.arange(200) % 3, "many": np.arange(200) % 20}
    with pytest.warns(UserWarning, match="most labels of 'many' are of classes that another"):
        rank_encoders({"few": rows, "many": rows}, labels)
