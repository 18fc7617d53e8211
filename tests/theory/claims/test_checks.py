import numpy as np
import pytest
import sympy as sp
from hypothesis import find, strategies as st

from eigendecay.theory.claims.checks import between, close, holds, near, require
from eigendecay.theory.claims.failures import CheckError
from eigendecay.theory.claims.record import Claim
from eigendecay.theory.claims.strategies import spectra

x = sp.Symbol("x", real=True)
A, B = sp.MatrixSymbol("A", 2, 2), sp.MatrixSymbol("B", 2, 2)


def claim(*flaws, bound=1.0):
    made = Claim("made-up", printed="x is small.", corrected="x is at most 1.")
    made.for_all(value=st.floats(0, 1))(lambda value: [value / bound])
    for flaw in flaws:
        made.counterexample(flaw)(lambda: sp.Eq(1, 2, evaluate=False))
    return made


@pytest.mark.parametrize(
    ("flaws", "verdict"),
    [((), "true"), (("conditional",), "conditional"), (("conditional", "false"), "false")],
)
def test_the_verdict_comes_from_the_counterexamples(flaws, verdict):
    report = claim(*flaws).verify(examples=20, seed=0)
    assert (report.verdict, report.passed) == (verdict, True)
    assert report.checks[0].evidence["examples"] == 20


def test_a_failing_property_gives_no_verdict_and_shows_its_case():
    report = claim("false", bound=0.5).verify(examples=50, seed=0)
    assert (report.verdict, report.passed) == ("undecided", False)
    assert "value=" in report.checks[0].failure


@pytest.mark.parametrize("asserted", [sp.Eq(2, 2, evaluate=False), sp.Gt(x, 0)])
def test_a_counterexample_must_be_decidedly_false(asserted):
    made = claim()
    made.counterexample("false")(lambda: asserted)
    assert "does not refute" in made.verify(examples=1, seed=0).checks[1].failure


def test_a_claim_with_no_checks_is_not_true():
    assert Claim("empty", "", "").verify(examples=1, seed=0).verdict == "undecided"


@pytest.mark.parametrize("steps", [(), (x,), (x > 0,), (0, A * B - B * A), (sp.eye(2),), (False,)])
def test_unproved_steps_are_refused(steps):
    with pytest.raises(CheckError):
        require(*steps)


@pytest.mark.parametrize(
    "score",
    [near(np.nan, 0, 1), near(1e-200, 0, 0), close(1.1, 1), between(0, 1.2, 1, 0.1), holds(False)],
)
def test_a_bad_score_fails(score):
    made = Claim("made-up", "", "")
    made.for_all(value=st.none())(lambda value: [0.0, score])
    assert not made.verify(examples=1, seed=0).passed


@pytest.mark.parametrize(
    "kind",
    [
        lambda values: 0 < values[-1] < 1e-10 * values[0],
        lambda values: len(values) > 2 and values[0] == values[1] > values[2] > 0,
        lambda values: values[-1] == 0,
    ],
    ids=["ill-conditioned", "tied", "rank-deficient"],
)
def test_spectra_reach_the_hard_cases(kind):
    assert kind(find(spectra(), kind))
