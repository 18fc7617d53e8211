"""Predicted against observed learning curves."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from eigendecay.estimators.comparison.curves import (
        Curves as Curves,
        compare_curves as compare_curves,
    )

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, submod_attrs={"curves": ["Curves", "compare_curves"]}
)
