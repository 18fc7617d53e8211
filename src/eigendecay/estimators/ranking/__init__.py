"""Which of several encoders to pick. Start at ``order.py``."""

from eigendecay.estimators.ranking.order import Ranking, rank_encoders

__all__ = ["Ranking", "rank_encoders"]
