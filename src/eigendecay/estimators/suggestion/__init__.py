"""Which rows to label."""

from eigendecay.estimators.suggestion.rounds import suggest

__all__ = ["suggest"]
