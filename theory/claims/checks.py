"""The three kinds of check: a derivation, a property and a counterexample."""

import dis
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from inspect import unwrap
from tempfile import TemporaryDirectory
from typing import Any, Literal

import hypothesis
import numpy as np
import sympy as sp
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.strategies import SearchStrategy
from numpy.typing import ArrayLike

from eigendecay.arrays import Array
from eigendecay.theory.claims.failures import CaseError, CheckError, plain, summary

Scope = Literal["general", "fixed size"]
Flaw = Literal["conditional", "false"]
Symbolic = Any
Steps = Iterable[Symbolic]
Scores = Iterable[float]
Evidence = dict[str, Any]

PHASES = (hypothesis.Phase.generate, hypothesis.Phase.target, hypothesis.Phase.shrink)
STEERED = 6  # with more targets than this, each would get too few examples


@dataclass(frozen=True)
class Derivation:
    """``body`` yields the steps of a proof: expressions that vanish and relations that hold."""

    body: Callable[[], Steps]
    scope: Scope

    def run(self, examples: int, seed: int) -> Evidence:
        steps = list(self.body())
        require(*steps)
        return {"scope": self.scope, "steps": len(steps)}


@dataclass(frozen=True)
class Property:
    """``body`` judges a drawn case, by assertions, by booleans or by scores.

    A score is the share of its allowance that a comparison used, so one over 1 fails. Hypothesis is
    steered towards high scores, so it seeks out the bounds.
    """

    body: Callable[..., Any]
    arguments: dict[str, SearchStrategy[Any]]

    def run(self, examples: int, seed: int) -> Evidence:
        found: list[list[float]] = []

        @hypothesis.seed(seed)
        @hypothesis.settings(
            max_examples=examples,
            database=None,
            deadline=None,
            derandomize=False,
            print_blob=False,
            report_multiple_bugs=False,
            phases=PHASES,
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(**self.arguments)
        def case(**drawn: Any) -> None:
            found.append(self._scores(drawn))
            for position, score in enumerate(found[-1][:STEERED]):
                hypothesis.target(score, label=f"score {position + 1}")

        # Even with no database, hypothesis keeps caches in the working directory.
        with TemporaryDirectory() as home:
            set_hypothesis_home_dir(home)
            try:
                case()
            except hypothesis.errors.Flaky as error:
                raise CheckError(
                    "the same case gave different results: draw all randomness from `generators`"
                ) from error
            finally:
                set_hypothesis_home_dir(None)
        worst = [max(scores) for scores in found if scores]
        return {"examples": len(found)} | ({"worst_score": max(worst)} if worst else {})

    def _scores(self, drawn: dict[str, Any]) -> list[float]:
        """The scores of a case that passes."""
        case = plain(drawn)  # before the body can change it
        try:
            results = self._results(drawn)
        except hypothesis.errors.HypothesisException:  # such as the one that `assume` raises
            raise
        except (Exception, SystemExit) as error:
            refutes = isinstance(error, AssertionError)
            raise CaseError(summary(error, self.body), case, refutes) from error
        scores = [float(result.max()) for result in results if result.dtype != bool]
        if not all(score <= 1 for score in scores):
            reason = f"a comparison is false: scores must be at most 1, got {scores}"
            raise CaseError(reason, case, refutes=True)
        for number, result in enumerate(results, 1):
            if result.dtype == bool and not result.all():
                which = f"comparison {number}" if len(results) > 1 else "the comparison"
                raise CaseError(f"{which} is false", case, refutes=True)
        return [max(score, 0.0) for score in scores]

    def _results(self, drawn: dict[str, Any]) -> list[Array]:
        """Each thing that the body returns or yields, as booleans or scores."""
        returned = self.body(**drawn)
        if isinstance(returned, Iterator | list | tuple):
            results = [np.asarray(result) for result in returned]
        else:
            results = [] if returned is None else [np.asarray(returned)]
        if not results and not _asserts(self.body):
            raise TypeError(
                "the property checked nothing: return a comparison, or skip the case with"
                " hypothesis.assume"
            )
        for result in results:
            if result.dtype.kind not in "bf":
                raise TypeError(f"a property must give booleans or scores, got {result.tolist()!r}")
        return [result for result in results if result.size]


def _asserts(body: Callable[..., Any]) -> bool:
    """Whether ``body`` has an ``assert``, or calls a function such as ``assert_allclose``.

    Without one, a forgotten ``return`` would pass every case.
    """
    steps = dis.get_instructions(unwrap(body))
    return any("assert" in f"{step.opname} {step.argrepr}".lower() for step in steps)


@dataclass(frozen=True)
class Counterexample:
    """``body`` returns what the printed statement asserts of an exact case, as an unevaluated
    relation. It refutes the statement if that relation is false.
    """

    body: Callable[[], Symbolic]
    shows: Flaw

    def run(self, examples: int, seed: int) -> Evidence:
        asserted = self.body()
        text = f"{asserted.lhs} {asserted.rel_op} {asserted.rhs}"
        if asserted.func(*map(sp.simplify, asserted.args)) is not sp.false:
            raise CheckError(f"it does not refute the statement, which asserts {text}")
        return {"shows": self.shows, "asserted": text}


Check = Derivation | Property | Counterexample


def require(*steps: Symbolic) -> None:
    """Raise unless sympy shows that each expression vanishes and each relation holds."""
    if not steps:
        raise CheckError("there is nothing to prove")
    for number, step in enumerate(steps, 1):
        if not _settled(sp.sympify(step)):
            raise CheckError(f"step {number} does not follow: {step}")


def _settled(step: Symbolic) -> bool:
    if isinstance(step, sp.MatrixBase):
        return all(map(_settled, step))
    if isinstance(step, sp.MatrixExpr):
        return bool(step.expand().doit().is_ZeroMatrix)
    if isinstance(step, sp.Expr):
        return bool(step.expand() == 0 or sp.simplify(step) == 0)
    return sp.simplify(step) is sp.true


def near(actual: ArrayLike, expected: ArrayLike, tolerance: ArrayLike) -> float:
    """A score for a property: the largest ``|actual - expected| / tolerance``. Over 1, it fails.

    >>> near([1.0, 2.5], [1.0, 2.0], tolerance=2)
    0.25
    """
    return float(np.max(np.abs(np.subtract(actual, expected)) / np.maximum(tolerance, 1e-290)))


def close(actual: ArrayLike, expected: ArrayLike, tolerance: ArrayLike = 1e-10) -> float:
    """As `near`, with a ``tolerance`` relative to each ``expected`` entry."""
    return near(actual, expected, np.abs(expected) * tolerance)


def between(lower: ArrayLike, value: ArrayLike, upper: ArrayLike, slack: float) -> float:
    """A score for a property: 0 midway between two finite bounds, and 1 at ``slack`` outside."""
    return near(value, np.add(lower, upper) / 2, np.subtract(upper, lower) / 2 + slack)


def at_most(value: ArrayLike, bound: ArrayLike, tolerance: float = 1e-10) -> float:
    """A score for a property: it passes if each ``value <= bound + tolerance * |bound|``.

    Prefer it to ``<=``, which rounding can refute when the two sides are equal. It also rises as
    the sides approach, which guides the search.

    >>> at_most(0.1 + 0.2, 0.3) <= 1, at_most(0.31, 0.3) <= 1
    (True, False)
    """
    left, right = np.broadcast_arrays(np.asarray(value, float), np.asarray(bound, float))
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        limit = np.where(np.isinf(right), right, right + tolerance * np.abs(right))
        score = np.nan_to_num(1 + (left - limit) / np.maximum(np.abs(left), np.abs(limit)))
    failing = np.maximum(score, np.nextafter(1, 2))
    return float(np.max(np.where(left <= limit, np.clip(score, 0, 1), failing)))


def holds(condition: bool | np.bool_) -> float:
    """The score of a comparison that has no allowance."""
    return 0.0 if condition else np.inf
