import json

import numpy as np
import pytest
import sympy as sp
from hypothesis import assume, find, note, strategies as st

from eigendecay.theory.claims import Claim, at_most, conjecture, verify
from eigendecay.theory.claims.failures import plain
from eigendecay.theory.claims.strategies import covariances, generators, magnitudes, spectra, tasks

numbers = conjecture(n=st.integers(0, 1000))


def asserted(n):
    assert n < 7


def yielded(n):
    yield at_most(n, 1000)
    yield n < 7


@pytest.mark.parametrize(
    "body",
    [
        lambda n: n < 7,
        lambda n: np.int64(n) < 7,
        lambda n: np.array([0, n]) < 7,
        lambda n: (True, n < 7),
        lambda n: at_most(n, 6),
        lambda n: np.testing.assert_array_less(n, 7),
        asserted,
        yielded,
    ],
)
def test_every_way_to_state_a_property_is_refuted_by_the_smallest_case(body):
    report = numbers(body).verify(examples=20)
    assert (report.verdict, report.passed, report.counterexample) == ("false", False, {"n": 7})
    assert conjecture(n=st.integers(0, 6))(body).verify(examples=20).verdict == "unrefuted"


def forgetful(n):
    np.less(n, 7)


def leaving(n):
    raise SystemExit(0)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (lambda n: 1 / n < 2, "ZeroDivisionError: division by zero (" + __file__),
        (forgetful, "checked nothing"),
        (lambda n: [], "checked nothing"),
        (lambda n: n, "booleans or scores, got 0"),
        (lambda n: "yes", "booleans or scores, got 'yes'"),
        (leaving, "SystemExit"),
        (lambda n: assume(False), "Unsatisfiable"),
    ],
)
def test_a_broken_property_neither_passes_nor_refutes(body, reason):
    report = numbers(body).verify(examples=5)
    assert (report.verdict, report.passed, report.counterexample) == ("undecided", False, None)
    assert reason in report.checks[0].failure


def test_a_result_that_does_not_repeat_is_no_counterexample():
    answers = iter([False])
    report = numbers(lambda n: next(answers, True)).verify(examples=5)
    assert report.verdict == "undecided"
    assert "different results" in report.checks[0].failure


def test_the_case_is_given_as_drawn_with_all_its_digits_and_notes():
    @conjecture(x=st.builds(np.full, st.just(1), st.just(1 / 3)), rng=generators)
    def spoiling(x, rng):
        x[:] = 0
        note("remember this")
        return at_most(rng.random(), 0.9), at_most(0, 1)

    lines = spoiling.verify().checks[0].failure.splitlines()
    assert (lines[1], lines[2][:17], lines[3:]) == (
        f"x=[{1 / 3}]",
        "rng='default_rng(",
        ["remember this"],
    )


def test_any_drawn_value_becomes_json():
    drawn = [find(tasks(), bool), {1: np.array([1j])}, np.ones(1, np.longdouble), {2}, np.int8(3)]
    assert json.loads(json.dumps(plain(drawn)))[0] == {"eigenvalues": [1], "target_power": [1]}


def test_only_a_derivation_makes_a_conjecture_true():
    claim, x = Claim("squares", "No square is negative."), sp.Symbol("x", real=True)
    claim.for_all(n=st.integers())(lambda n: n * n >= 0)
    assert [report.verdict for report in verify(claim, "eq-2", examples=2)] == ["unrefuted", "true"]
    claim.derivation()(lambda: [x**2 >= 0])
    assert claim.verify(examples=2).verdict == "true"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: conjecture(x=spectra)(lambda x: True), "x must be a hypothesis strategy: call it"),
        (lambda: conjecture()(lambda: True), "needs a strategy"),
        (lambda: conjecture(x=spectra())(lambda y: True), "do not fit .*'y'"),
        (lambda: Claim("a", "").counterexample("wrong"), "shows must be"),
        (lambda: numbers(asserted).verify(examples=0), "examples must be"),
        (lambda: magnitudes(0, 1), "0 < low"),
    ],
)
def test_a_mistake_is_named_where_it_is_made(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize(
    ("value", "bound", "passes"),
    [
        *[(a, b, True) for a, b in [(0, 0), (-2, -1), (-1, 1), (1, np.inf), (np.inf, np.inf)]],
        *[(1 + 1e-11, 1, True), (-1 + 1e-11, -1, True), (1 + 1e-9, 1, False), (1e-300, 0, False)],
        *[(-1, -2, False), (np.inf, 1, False), (np.nan, 1, False), (1, np.nan, False)],
        ([0, 2], 1, False),
    ],
)
def test_at_most_allows_rounding_and_nothing_else(value, bound, passes):
    assert (at_most(value, bound) <= 1) == passes


def test_covariances_are_symmetric_and_semidefinite_and_often_singular():
    @conjecture(C=covariances())
    def valid(C):
        return C == C.T, np.linalg.eigvalsh(C) > -1e-14

    invertible = conjecture(C=covariances(decades=1))(lambda C: np.linalg.eigvalsh(C) > 1e-14)
    assert [each.verdict for each in verify(valid, invertible)] == ["unrefuted", "false"]
