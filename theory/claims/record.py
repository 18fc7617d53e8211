"""The record of one statement, and the verdict that its checks give."""

from collections.abc import Callable
from dataclasses import dataclass, field
from inspect import getdoc
from typing import Any, Literal, TypeVar

from hypothesis.strategies import SearchStrategy

from eigendecay.theory.claims.checks import (
    Check,
    Counterexample,
    Derivation,
    Evidence,
    Flaw,
    Property,
    Scope,
)

Verdict = Literal["true", "conditional", "false", "undecided"]
Body = TypeVar("Body", bound=Callable[..., Any])


@dataclass(frozen=True)
class Outcome:
    """What one check found. ``evidence`` is empty and ``failure`` says why, if it failed.

    ``kind`` is "derivation", "property" or "counterexample", and ``about`` says what was checked.
    """

    kind: str
    about: str
    evidence: Evidence
    failure: str | None = None


@dataclass(frozen=True)
class Report:
    """The verdict on a statement as ``printed``: "true", "conditional" or "false".

    ``corrected`` says what holds, and ``also`` lists further ids of the statement. Unless all its
    ``checks`` have ``passed``, the verdict is "undecided".
    """

    id: str
    verdict: Verdict
    passed: bool
    also: tuple[str, ...]
    printed: str
    corrected: str
    checks: list[Outcome]


@dataclass(frozen=True)
class Claim:
    """A statement as ``printed``, what holds, and the checks that the decorators below add.

    A check's docstring describes it to the user. ``also`` lists further ids that it answers to.
    """

    id: str
    printed: str
    corrected: str
    also: tuple[str, ...] = ()
    checks: list[Check] = field(default_factory=list)

    def derivation(self, scope: Scope) -> Callable[[Body], Body]:
        return self._adding(lambda body: Derivation(body, scope))

    def for_all(self, **arguments: SearchStrategy[Any]) -> Callable[[Body], Body]:
        return self._adding(lambda body: Property(body, arguments))

    def counterexample(self, shows: Flaw) -> Callable[[Body], Body]:
        return self._adding(lambda body: Counterexample(body, shows))

    def verify(self, examples: int, seed: int) -> Report:
        outcomes = [_attempt(check, examples, seed) for check in self.checks]
        passed = bool(outcomes) and not any(outcome.failure for outcome in outcomes)
        flaws = {outcome.evidence.get("shows") for outcome in outcomes}
        verdict: Verdict = (
            "false" if "false" in flaws else "conditional" if "conditional" in flaws else "true"
        )
        return Report(
            id=self.id,
            verdict=verdict if passed else "undecided",
            passed=passed,
            also=self.also,
            printed=self.printed,
            corrected=self.corrected,
            checks=outcomes,
        )

    def _adding(self, make: Callable[[Body], Check]) -> Callable[[Body], Body]:
        def add(body: Body) -> Body:
            self.checks.append(make(body))
            return body

        return add


def _attempt(check: Check, examples: int, seed: int) -> Outcome:
    kind, about = type(check).__name__.lower(), " ".join((getdoc(check.body) or "").split())
    try:
        return Outcome(kind, about, check.run(examples, seed))
    except Exception as error:  # whatever goes wrong, the other checks still have their say
        notes = getattr(error, "__notes__", [])  # where hypothesis puts the smallest failing case
        return Outcome(kind, about, {}, "\n".join([f"{type(error).__name__}: {error}", *notes]))
