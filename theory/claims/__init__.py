"""The papers' statements, checked by proof, random search and counterexample."""

from eigendecay.theory.claims.catalogue import verify
from eigendecay.theory.claims.record import Outcome, Report

__all__ = ["Outcome", "Report", "verify"]
