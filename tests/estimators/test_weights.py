import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from eigendecay import PMPClassifier

pytestmark = pytest.mark.filterwarnings("error")
CODES = np.arange(300) % 3
POOL = np.random.default_rng(0).normal(size=(300, 6)) + 2 * np.eye(6)[CODES]
X, Y = POOL[:30], np.array(["ant", "bee", "cat"])[CODES[:30]]


def chances(y=Y, class_weight=None, **options):
    return PMPClassifier(class_weight=class_weight).fit(X, y, POOL, **options).predict_proba(POOL)


def test_a_class_weight_multiplies_the_odds():
    expected = chances() * [1, 4, 0]
    expected /= expected.sum(axis=1, keepdims=True)
    assert_allclose(chances(class_weight={"bee": 4, "cat": 0}), expected, atol=1e-6)


def test_weighting_a_class_by_its_rows_is_the_same():
    weights = np.where(Y == "bee", 4e-9, 1e-9)
    assert_allclose(chances(sample_weight=weights), chances(class_weight={"bee": 4}), atol=1e-6)


def test_light_rows_hardly_count():
    y, weights = np.r_[Y[:15], np.roll(Y[15:], 1)], np.repeat([1, 1e-60], 15)
    heeded, ignored = (
        np.mean(chances(y, sample_weight=w).argmax(axis=1) == CODES) for w in (None, weights)
    )
    assert ignored > max(heeded + 0.15, 0.75)


def test_a_weight_of_zero_takes_the_label_away():
    weighted = PMPClassifier().fit(X, Y, POOL, sample_weight=Y != "cat")
    without = PMPClassifier().fit(X[Y != "cat"], Y[Y != "cat"], POOL)
    assert_array_equal(weighted.predict_proba(POOL), without.predict_proba(POOL))


def test_weights_follow_their_rows_past_missing_labels():
    weights = np.random.default_rng(0).uniform(0.5, 2, 300)
    y = np.r_[np.full(270, None), Y]
    mixed = PMPClassifier().fit(np.roll(POOL, -30, axis=0), y, sample_weight=weights)
    assert_allclose(mixed.predict_proba(POOL), chances(sample_weight=weights[270:]), atol=1e-4)


@pytest.mark.parametrize("weight", ["balanced", {np.int64(1): np.float32(2), 2: 0}])
def test_a_saved_model_keeps_its_class_weight(tmp_path, weight):
    model = PMPClassifier(class_weight=weight).fit(X, CODES[:30], POOL)
    model.save(tmp_path / "model")
    loaded = PMPClassifier.load(tmp_path / "model")
    assert loaded.class_weight == weight
    assert_array_equal(loaded.predict_proba(POOL), model.predict_proba(POOL))


def test_a_complete_mapping_may_name_absent_classes():
    assert_allclose(chances(class_weight=dict.fromkeys([*Y, "dog"], 2)), chances())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"class_weight": "equal"}, "class_weight must be None, 'balanced' or a dict"),
        ({"class_weight": {"bea": 2}}, "names 'bea', but the classes are 'ant'"),
        ({"class_weight": {"bee": -1}}, "class_weight must be finite and not negative"),
        ({"class_weight": dict.fromkeys(Y, 0)}, "zero for every class"),
        ({"sample_weight": np.ones(29)}, "30 rows but sample_weight has shape"),
        ({"sample_weight": np.full(30, np.nan)}, "sample_weight must be finite"),
        ({"sample_weight": np.zeros(30)}, "zero for every labelled row"),
    ],
)
def test_bad_weights_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        chances(**options)


def test_keys_of_another_type_are_called_so():
    with pytest.raises(ValueError, match="must have the labels' type, int"):
        PMPClassifier(class_weight={"1": 2}).fit(np.eye(4), [0, 0, 1, 1])
