"""Collapse is named, however much standardising hides it."""

import numpy as np
import pytest

from eigendecay import Spectrum
from eigendecay.estimators.spectrum.collapse import split_by_two_classes

RNG = np.random.default_rng(0)
NOISE, CENTRE = RNG.normal(size=(400, 64)), RNG.normal(size=64)
HEALTHY = np.maximum(NOISE / np.sqrt(np.arange(1, 65)) @ RNG.normal(size=(64, 64)), 0)
POINT = CENTRE + 1e-3 * NOISE
# Most units are dead but for noise, so the standardised NESum is high.
LINE = np.outer(RNG.normal(size=400), CENTRE * (np.arange(64) < 8)) + 1e-3 * NOISE
FIRST = np.arange(64) == 0
CASES = {
    "healthy": (HEALTHY, None),
    "small": (1e-20 * HEALTHY, None),
    "other units": (HEALTHY * np.where(FIRST, 1e4, 1), None),
    "a year": (HEALTHY + 2020 * FIRST, None),
    "point": (POINT, "nearly identical"),
    "float16 point": (POINT.astype(np.float16), "nearly identical"),
    "zero": (0 * NOISE, "nearly identical"),
    "line": (LINE, "one direction holds 100%"),
    "huge line": (1e140 * LINE, "one direction holds 100%"),
    "one live unit": (NOISE * FIRST, "one direction holds 100%"),
}


@pytest.mark.parametrize("rows", [40, 400])
@pytest.mark.parametrize(("X", "cause"), CASES.values(), ids=CASES)
def test_whole_streamed_and_merged_spectra_name_the_cause(X, cause, rows):
    X = X[:rows]
    for spectrum in (
        Spectrum.from_features(X),
        Spectrum.from_batches(np.array_split(X, 7)),
        Spectrum.from_features(X[:9]) + Spectrum.from_features(X[9:]),
    ):
        assert spectrum.collapsed is (cause is not None)
        assert cause in spectrum.collapse if cause else spectrum.collapse is None
        assert ("collapsed" in repr(spectrum)) == spectrum.collapsed


def test_standardising_makes_a_point_look_whiter_than_healthy_features():
    assert Spectrum.from_features(POINT).nesum > 3 * Spectrum.from_features(HEALTHY).nesum


@pytest.mark.parametrize(("nesum", "collapsed"), [(1.49, True), (1.51, False)])
def test_unstandardised_features_are_judged_in_their_own_units(nesum, collapsed):
    white = np.linalg.qr(NOISE - NOISE.mean(axis=0))[0][:, :2]
    X = white * np.sqrt([1, nesum - 1])
    assert Spectrum.from_features(X, standardize=False).collapsed is collapsed


def test_a_few_rows_or_two_classes_may_lie_on_a_line():
    assert not Spectrum.from_features(LINE[:20]).collapsed
    assert not Spectrum.from_features(POINT[:1]).collapsed
    line, point = Spectrum.from_features(LINE), Spectrum.from_features(POINT)
    line.supervised = point.supervised = True
    assert [line.collapsed, (line + line).collapsed, point.collapsed] == [False, False, True]
    assert split_by_two_classes(LINE, LINE[:, 0] > 0)
    assert not split_by_two_classes(LINE, np.arange(400) % 2)
    assert not split_by_two_classes(LINE, np.arange(400))
