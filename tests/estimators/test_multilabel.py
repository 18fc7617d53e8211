import numpy as np
import pandas as pd
import pytest

from eigendecay import PMPClassifier, forecast

X = np.random.default_rng(0).normal(size=(12, 4))


@pytest.mark.parametrize(
    "names",
    [
        ["a", "b", "a;b"],
        ["a; b", "b; c", "a; c"],
        ["Action", "Comedy", "Action|Comedy"],
        ["cat", "dog", "cat, dog"],
        ["['a']", "['b']", "['a', 'b']"],
        [["a"], ["b"], ["a", "b"]],
        [{"a"}, {"b"}, {"a", "b"}],
    ],
)
@pytest.mark.parametrize("job", [PMPClassifier().fit, forecast])
def test_several_classes_for_a_row_are_refused(names, job):
    with pytest.raises(ValueError, match="gives each row one class"):
        job(X, pd.Series(names * 4))


@pytest.mark.parametrize(
    "names",
    [
        ["cat", "cat, domestic", "cat, wild"],
        ["R&D", "R", "D"],
        ["missile", "projectile, missile", "tank"],
        ["animal;cat", "animal;dog", "animal"],
        ["billing|other", "billing|refund", "other"],
        [";", "a;", "a"],
    ],
)
def test_punctuation_alone_makes_no_list(names):
    assert PMPClassifier().fit(X, names * 4).classes_.tolist() == sorted(names)
