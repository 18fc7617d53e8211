"""Suggested rows teach more than random ones, and none of them is wasted."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from eigendecay import OutlierWarning, PMPClassifier, suggest
from eigendecay.estimators.suggestion import rounds
from eigendecay.estimators.suggestion.greedy import covering


def blobs(sizes, gap=8, width=20):
    y = np.repeat(np.arange(len(sizes)), sizes)
    return np.random.default_rng(0).normal(size=(len(y), width)) + gap * np.eye(width)[y], y


X, Y = blobs([60, 60, 60])


def test_lazy_coverage_equals_plain_greedy_coverage():
    rng = np.random.default_rng(0)
    similarity, covered, weights = rng.random((90, 70)), rng.random(70) / 2, rng.random(70)
    found = covering(similarity, covered, weights, 12)
    for row in found:
        assert row == (np.maximum(similarity, covered) @ weights).argmax()
        covered = np.maximum(covered, similarity[row])


def test_the_first_round_beats_random_rows_and_the_second_finds_its_mistakes(dinov2):
    pool, y, test, truth = dinov2
    first = suggest(pool, 20)
    ours, *others = (
        PMPClassifier().fit(pool[rows], y[rows], pool)
        for rows in (first, *np.arange(60).reshape(3, -1))
    )
    assert ours.score(test, truth) > np.mean([other.score(test, truth) for other in others]) + 0.08
    second = suggest(pool, 100, first, y[first])
    assert ours.score(pool[second], y[second]) < ours.score(pool, y) - 0.1


def test_a_first_round_can_be_cut_short():
    assert_array_equal(suggest(X, 3), suggest(X, 30)[:3])
    assert sorted(Y[suggest(X, 3)]) == [0, 1, 2]


def test_later_rounds_go_to_the_boundary():
    rows, y = blobs([300, 300], gap=3, width=6)
    done = np.arange(0, 600, 10)
    distance = np.abs(rows[:, 0] - rows[:, 1])
    assert np.median(distance[suggest(rows, 20, done, y[done])]) < np.median(distance) / 3


@pytest.mark.parametrize("known", [1, 2])
def test_a_missed_class_is_found(known):
    rows, y = blobs([*[400] * known, 8], gap=2)
    rows[y == known] += 4 * (np.eye(20)[0] + np.eye(20)[5] + np.eye(20)[6])  # Beyond class 0.
    done = np.arange(0, 400 * known, 10)
    assert known in y[suggest(rows, 20, done, y[done])]


@pytest.mark.parametrize("y", [None, [None] * 2, [np.nan] * 2, ["?", ""], ["cat", None]])
def test_rows_without_a_label_still_cover_their_classes(y):
    assert Y[suggest(X, 1, suggest(X, 2), y)] == Y[suggest(X, 3)[2]]


def test_every_spelling_of_the_labels_gives_the_same_rows():
    done, y = [0, 1, 60, 61, 120], [0, 0, 1, 1, None]
    expected = suggest(X, 8, done, y)
    for same in (
        suggest(X, 8, np.isin(np.arange(180), done), y),
        suggest(X, 8, np.array(done, float), np.array(y, float)),
        suggest(X, 8, done, ["a", "a", "b", "b", "N/A"]),
        suggest(X, 8, done, [0, 0, 1, 1, -1], missing_label=-1),
    ):
        assert_array_equal(same, expected)


@pytest.mark.parametrize("labels", [False, True])
def test_no_row_is_wasted(monkeypatch, labels):
    for name, value in ("MOST_FREE", 70), ("MOST_SEEN", 20), ("MOST_PICKS", 50):
        monkeypatch.setattr(rounds, name, value)
    rows, done = np.vstack([X, X[::2], np.zeros((3, 20)), 1e4 * X[:2]]), [180, 1, 60, 61]
    with pytest.warns(OutlierWarning) as far, pytest.warns(match="only 176 of 200 rows"):
        picks = suggest(rows, 200, done, [0, 0, 1, 1] if labels else None)
    assert_array_equal(np.sort(picks), np.setdiff1d(np.arange(180), [0, 1, 60, 61]))
    assert_array_equal(far[0].message.rows, [273, 274])


def test_a_labelled_class_of_outliers_is_a_class():
    rows, y = blobs([150, 150, 6])
    rows[y == 2] += 60
    done = [0, 1, 150, 151, 300, 301]
    assert set(suggest(rows, 300, done, y[done])) >= {302, 303, 304, 305}


@pytest.mark.parametrize("width", [1, 2, 20])
@pytest.mark.parametrize("size", [1, 2, 3, 5, 17])
def test_tiny_pools(size, width):
    rows = X[:size, :width]
    assert sorted(suggest(rows, size)) == list(range(size))
    done = np.arange(min(size, 2))
    assert sorted(suggest(rows, size - len(done), done, done)) == list(range(len(done), size))


def test_a_pool_of_one_repeated_row():
    with pytest.warns(match="only 1 of 5"):
        assert suggest(np.tile(X[0], (60, 1)), 5).tolist() == [0]


def test_the_seed_draws_a_large_pools_sample(monkeypatch):
    monkeypatch.setattr(rounds, "MOST_FREE", 50)
    first, again, other = (suggest(X, 6, seed=seed).tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_memory_maps_and_tensors(tmp_path):
    torch = pytest.importorskip("torch")
    rows, done = X.astype(np.float16), np.array([0, 60, 120])
    np.save(tmp_path / "x.npy", rows)
    expected = suggest(rows, 6, done, Y[done])
    assert_array_equal(suggest(np.load(tmp_path / "x.npy", "r"), 6, done, Y[done]), expected)
    tensors = torch.tensor(rows, requires_grad=True), 6, torch.tensor(done), torch.tensor(Y[done])
    assert_array_equal(suggest(*tensors), expected)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"count": -1}, "count must be"),
        ({"count": 2.5}, "count must be"),
        ({"seed": None}, "seed must be"),
        ({"labelled": [180]}, "rows 0 to 179"),
        ({"labelled": [-1]}, "rows 0 to 179"),
        ({"labelled": [0.5]}, "row numbers"),
        ({"labelled": X[:2]}, "row numbers"),
        ({"labelled": [True, False]}, "mask of all 180"),
        ({"labelled": [0, 1], "y": Y}, "each of the 2 rows"),
        ({"labelled": [0, 1], "y": [0.5, 0.7]}, "continuous"),
        ({"X": np.where(X[7, 3] == X, np.nan, X)}, r"X has NaN at index \[7, 3\]"),
    ],
)
def test_bad_input_is_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        suggest(**{"X": X, "count": 3} | arguments)
