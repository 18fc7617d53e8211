"""The record of one statement, and the verdict that its checks give."""

from collections.abc import Callable
from dataclasses import dataclass, field
from inspect import getdoc, signature
from typing import Any, Literal, TypeVar

from hypothesis.strategies import SearchStrategy

from eigendecay.theory.checks import whole
from eigendecay.theory.claims.checks import (
    Check,
    Counterexample,
    Derivation,
    Evidence,
    Flaw,
    Property,
    Scope,
)
from eigendecay.theory.claims.failures import CaseError, summary

Verdict = Literal["true", "conditional", "false", "unrefuted", "undecided"]
Body = TypeVar("Body", bound=Callable[..., Any])


@dataclass(frozen=True)
class Outcome:
    """What one check found. ``evidence`` is empty and ``failure`` says why, if it failed.

    ``kind`` is "derivation", "property" or "counterexample", and ``about`` says what was checked.
    If a property failed, ``case`` has its arguments in the smallest failing case, as plain JSON
    values. That case ``refutes`` the property, unless the property crashed on it.
    """

    kind: str
    about: str
    evidence: Evidence
    failure: str | None = None
    case: dict[str, Any] | None = None
    refutes: bool = False


@dataclass(frozen=True)
class Report:
    """The verdict on a statement as ``printed``: "true", "conditional" or "false".

    ``corrected`` says what holds, and ``also`` lists further ids of the statement. Unless all its
    ``checks`` have ``passed``, the verdict is "undecided".

    With no ``corrected`` form, the properties test the statement itself. It is then "false" if a
    case refutes one, and "unrefuted" if they hold but there is no derivation.
    """

    id: str
    verdict: Verdict
    passed: bool
    also: tuple[str, ...]
    printed: str
    corrected: str
    checks: list[Outcome]

    @property
    def counterexample(self) -> dict[str, Any] | None:
        """The arguments of the smallest case found to refute a property, or None."""
        return next((check.case for check in self.checks if check.refutes), None)


@dataclass(frozen=True)
class Claim:
    """A statement, named ``id`` and worded as ``printed``, with the checks that its decorators add.

    If the statement is known to need a correction, give that as ``corrected``. Derivations and
    properties then check the corrected form. A check's docstring describes it in the report.
    ``also`` lists further ids. For a statement with one property, `conjecture` is shorter.

    >>> from hypothesis.strategies import integers
    >>> squares = Claim("squares", "No square is negative.")
    >>> @squares.for_all(n=integers())
    ... def it_holds_for_integers(n):
    ...     return n * n >= 0
    >>> squares.verify().verdict
    'unrefuted'
    """

    id: str
    printed: str
    corrected: str = ""
    also: tuple[str, ...] = ()
    checks: list[Check] = field(default_factory=list, repr=False)

    def for_all(self, /, **arguments: SearchStrategy[Any]) -> Callable[[Body], Body]:
        """Add a property: a function whose ``arguments`` are drawn from hypothesis strategies.

        It may use ``assert``, or return or yield comparisons. A comparison is a boolean, an array
        of booleans that must all be true, or a score from `at_most`, `near`, `close` or `between`.
        Any float is read as a score, which passes up to 1.
        """
        if not arguments:
            raise ValueError("a property needs a strategy for each argument, such as x=spectra()")
        for name, strategy in arguments.items():
            if not isinstance(strategy, SearchStrategy):
                hint = ": call it, as in spectra()" if callable(strategy) else ""
                raise ValueError(f"{name} must be a hypothesis strategy{hint}")

        def make(body: Body) -> Property:
            try:
                signature(body).bind(**arguments)
            except TypeError as error:
                raise ValueError(f"the strategies do not fit {self.id}: {error}") from None
            return Property(body, arguments)

        return self._adding(make)

    def derivation(self, scope: Scope = "general") -> Callable[[Body], Body]:
        """Add a proof: a function that yields sympy expressions that vanish, or true relations.

        ``scope`` is "general", or "fixed size" if the proof covers only some dimensions.
        """
        return self._adding(lambda body: Derivation(body, scope))

    def counterexample(self, shows: Flaw = "false") -> Callable[[Body], Body]:
        """Add an exact case that ``shows`` the printed statement to be "false" or "conditional".

        The function returns what the statement asserts of that case, as an unevaluated sympy
        relation. The check passes if the relation is false.
        """
        if shows not in ("false", "conditional"):
            raise ValueError(f"shows must be 'false' or 'conditional', got {shows!r}")
        return self._adding(lambda body: Counterexample(body, shows))

    def verify(self, examples: int = 100, seed: int = 0) -> Report:
        """Run every check, with ``examples`` random cases for each property."""
        examples = whole("examples", examples, 1)
        outcomes = [_attempt(check, examples, seed) for check in self.checks]
        passed = bool(outcomes) and not any(outcome.failure for outcome in outcomes)
        verdict = self._verdict(outcomes, passed)
        return Report(self.id, verdict, passed, self.also, self.printed, self.corrected, outcomes)

    def _verdict(self, outcomes: list[Outcome], passed: bool) -> Verdict:
        if not passed:
            refuted = not self.corrected and any(outcome.refutes for outcome in outcomes)
            return "false" if refuted else "undecided"
        if flaws := {outcome.evidence.get("shows") for outcome in outcomes} - {None}:
            return "false" if "false" in flaws else "conditional"
        derived = any(outcome.kind == "derivation" for outcome in outcomes)
        return "true" if derived or self.corrected else "unrefuted"

    def _adding(self, make: Callable[[Body], Check]) -> Callable[[Body], Body]:
        def add(body: Body) -> Body:
            self.checks.append(make(body))
            return body

        return add


def conjecture(**arguments: SearchStrategy[Any]) -> Callable[[Callable[..., Any]], Claim]:
    """Turn a function into a `Claim` that it holds for all ``arguments``, as in `Claim.for_all`.

    The function's name gives the claim's id, and its docstring is the statement.

    >>> from hypothesis.strategies import integers
    >>> @conjecture(n=integers(0, 100))
    ... def powers_beat_squares(n):
    ...     return 2**n >= n**2 or n < 3
    >>> report = powers_beat_squares.verify(examples=200)
    >>> report.id, report.verdict, report.counterexample
    ('powers-beat-squares', 'false', {'n': 3})
    """

    def make(body: Callable[..., Any]) -> Claim:
        claim = Claim(body.__name__.replace("_", "-"), _about(body))
        claim.for_all(**arguments)(body)
        return claim

    return make


def _about(body: Callable[..., Any]) -> str:
    return " ".join((getdoc(body) or "").split())


def _attempt(check: Check, examples: int, seed: int) -> Outcome:
    kind, about = type(check).__name__.lower(), _about(check.body)
    try:
        return Outcome(kind, about, check.run(examples, seed))
    except CaseError as error:
        return Outcome(kind, about, {}, error.in_full(), error.case, error.refutes)
    except (Exception, SystemExit) as error:  # whatever goes wrong, the other checks still run
        return Outcome(kind, about, {}, summary(error, check.body))
