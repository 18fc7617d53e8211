"""Which rows to label. Start at ``rounds.py``."""

from eigendecay.estimators.suggestion.rounds import suggest

__all__ = ["suggest"]
