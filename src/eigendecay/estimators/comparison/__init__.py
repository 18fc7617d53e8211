"""Predicted against observed learning curves."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from eigendecay.estimators.comparison.curves import compare_curves as compare_curves
    from eigendecay.estimators.comparison.results import (
        Crossing as Crossing,
        Curves as Curves,
        crossings as crossings,
    )

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={"curves": ["compare_curves"], "results": ["Crossing", "Curves", "crossings"]},
)
