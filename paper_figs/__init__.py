"""Figures: one function a figure, from measurements to a matplotlib Figure."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from eigendecay.paper_figs.confusion import confusion_figure as confusion_figure
    from eigendecay.paper_figs.curves import (
        curves_figure as curves_figure,
        prediction_figure as prediction_figure,
    )
    from eigendecay.paper_figs.history import history_figure as history_figure
    from eigendecay.paper_figs.outlook import forecast_figure as forecast_figure
    from eigendecay.paper_figs.partition import partition_figure as partition_figure
    from eigendecay.paper_figs.selection import selection_figure as selection_figure
    from eigendecay.paper_figs.spectra import spectra_figure as spectra_figure

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "confusion": ["confusion_figure"],
        "curves": ["curves_figure", "prediction_figure"],
        "history": ["history_figure"],
        "outlook": ["forecast_figure"],
        "partition": ["partition_figure"],
        "selection": ["selection_figure"],
        "spectra": ["spectra_figure"],
    },
)
