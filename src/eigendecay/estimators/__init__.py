"""What users run on their own embeddings. These are the types that the estimators return."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from eigendecay.estimators.comparison import Curves as Curves
    from eigendecay.estimators.forecasting import Forecast as Forecast, LabelsNeeded as LabelsNeeded
    from eigendecay.estimators.ranking import Ranking as Ranking
    from eigendecay.estimators.selection import Selection as Selection
    from eigendecay.estimators.task import Task as Task

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "comparison": ["Curves"],
        "forecasting": ["Forecast", "LabelsNeeded"],
        "ranking": ["Ranking"],
        "selection": ["Selection"],
        "task": ["Task"],
    },
)
