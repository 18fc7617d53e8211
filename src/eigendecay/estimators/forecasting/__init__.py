"""The accuracy that more labels would buy."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from eigendecay.estimators.forecasting.accuracy import (
        Forecast as Forecast,
        LabelsNeeded as LabelsNeeded,
        forecast as forecast,
    )

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, submod_attrs={"accuracy": ["Forecast", "LabelsNeeded", "forecast"]}
)
