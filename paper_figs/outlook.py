"""A forecast of accuracy against the number of labels."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from eigendecay.estimators.forecasting.accuracy import Forecast
from eigendecay.paper_figs.style import (
    COLOURS,
    GivenAxes,
    GivenFigure,
    Into,
    labels_axis,
    panels,
    plain,
    styled,
)


@styled
def forecast_figure(
    found: Forecast,
    target: float | None = None,
    title: str = "Forecast",
    *,
    observed: Mapping[int, float] | None = None,
    ax: GivenAxes = None,
    figure: GivenFigure = None,
) -> Figure:
    """Draw a forecast's expected accuracy and 80% interval, and the ``target`` if there is one.

    ``observed`` adds the accuracy that you measured at some sizes.
    Pass ``ax`` or ``figure`` (a figure or subfigure) to draw on your own.
    """
    figure, (ax,) = panels(
        f"{plain(title)}: accuracy with more labels",
        size=(5.6, 3.6),
        into=Into(ax=ax, figure=figure),
    )
    have = found.outlook.labels
    needed = None if target is None else found.labels_needed(target).expected
    marks = [have, *found.sizes, needed or have]
    sizes = np.geomspace(min(marks), max(*marks, 2 * have), 200)
    expected, low, high = 100 * found.outlook.band(sizes)
    ax.plot(sizes, expected, color=COLOURS[0], label="forecast")
    ax.fill_between(
        sizes, low, high, color=COLOURS[0], alpha=0.2, linewidth=0, label="80% interval"
    )
    ax.plot(found.sizes, 100 * found.accuracy, "o", color=COLOURS[0])
    ax.axvline(have, color="0.5", linestyle=":", label=f"now: {have:,} labels")
    if observed:
        measured = 100 * np.array(list(observed.values()))
        ax.plot(list(observed), measured, "D", color=COLOURS[2], label="measured on test rows")
    if target is not None:
        reached = f"{needed:,} labels" if needed else "looks out of reach"
        ax.axhline(
            100 * target, color=COLOURS[1], linestyle="--", label=f"{100 * target:g}%: {reached}"
        )
    labels_axis(ax)
    ax.set(ylabel="test accuracy (%)")
    ax.legend(loc="lower right")
    return figure
