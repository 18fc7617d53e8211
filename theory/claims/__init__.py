"""The papers' statements, and your own, checked by proof, random search and counterexample."""

from eigendecay.theory.claims.catalogue import verify
from eigendecay.theory.claims.checks import at_most, between, close, near
from eigendecay.theory.claims.record import Claim, Outcome, Report, conjecture

__all__ = [
    "Claim",
    "Outcome",
    "Report",
    "at_most",
    "between",
    "close",
    "conjecture",
    "near",
    "verify",
]
