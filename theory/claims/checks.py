"""The three kinds of check: a derivation, a property and a counterexample."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import Any, Literal

import hypothesis
import numpy as np
import sympy as sp
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.strategies import SearchStrategy
from numpy.typing import ArrayLike

Scope = Literal["general", "fixed size"]
Flaw = Literal["conditional", "false"]
Symbolic = Any
Steps = Iterable[Symbolic]
Scores = Iterable[float]
Evidence = dict[str, Any]

PHASES = (hypothesis.Phase.generate, hypothesis.Phase.target, hypothesis.Phase.shrink)
STEERED = 6  # with more targets than this, each would get too few examples


class CheckError(Exception):
    """A check came out against what the record says."""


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
    """``body`` yields scores for a drawn case: the share of its allowance that a comparison used.

    A score over 1 fails. Hypothesis is steered towards high scores, so it seeks out the bounds.
    """

    body: Callable[..., Scores]
    arguments: dict[str, SearchStrategy[Any]]

    def run(self, examples: int, seed: int) -> Evidence:
        worst = []

        @hypothesis.seed(seed)
        @hypothesis.settings(
            max_examples=examples,
            database=None,
            deadline=None,
            derandomize=False,
            print_blob=False,
            report_multiple_bugs=False,
            phases=PHASES,
            suppress_health_check=[hypothesis.HealthCheck.too_slow],
        )
        @hypothesis.given(**self.arguments)
        def case(**drawn: Any) -> None:
            scores = np.array(list(self.body(**drawn)))
            if not (scores <= 1).all():
                raise CheckError(f"scores must be at most 1, got {scores.tolist()}")
            worst.append(float(scores.max()))
            for position, score in enumerate(scores[:STEERED].tolist()):
                hypothesis.target(score, label=f"score {position + 1}")

        # Even with no database, hypothesis keeps caches in the working directory.
        with TemporaryDirectory() as home:
            set_hypothesis_home_dir(home)
            try:
                case()
            finally:
                set_hypothesis_home_dir(None)
        return {"examples": len(worst), "worst_score": max(worst)}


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
    """The largest ``|actual - expected| / tolerance``."""
    return float(np.max(np.abs(np.subtract(actual, expected)) / np.maximum(tolerance, 1e-290)))


def close(actual: ArrayLike, expected: ArrayLike, tolerance: ArrayLike = 1e-10) -> float:
    """As `near`, with a tolerance relative to each expected entry."""
    return near(actual, expected, np.abs(expected) * tolerance)


def between(lower: ArrayLike, value: ArrayLike, upper: ArrayLike, slack: float) -> float:
    """0 midway between the bounds, and 1 at ``slack`` outside either."""
    return near(value, np.add(lower, upper) / 2, np.subtract(upper, lower) / 2 + slack)


def holds(condition: bool | np.bool_) -> float:
    """The score of a comparison that has no allowance."""
    return 0.0 if condition else np.inf
