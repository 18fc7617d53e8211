"""Predicted over observed learning curves."""

from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from eigendecay.estimators.comparison.results import Curves
from eigendecay.paper_figs.style import (
    GivenAxes,
    GivenFigure,
    Into,
    labels_axis,
    legend_below,
    legend_height,
    line_style,
    panels,
    plain,
    point_style,
    styled,
)


@styled
def curves_figure(
    curves: Sequence[Curves],
    title: str = "Learning curves",
    *,
    ax: GivenAxes = None,
    figure: GivenFigure = None,
) -> Figure:
    """Draw what ``compare_curves`` returns.

    The panels are the error, the accuracy (for classes only), and the prediction's relative gap.
    Pass ``figure`` (a figure or subfigure) to draw on your own, or ``ax`` to draw the first panels
    on your own axes.
    """
    panel_count = 2 if curves[0].observed_accuracy is None else 3
    columns = min(len(curves), 2 * panel_count)
    figure, axes = panels(
        f"{plain(title)}: predicted (lines) and observed (points, with 2 standard errors)",
        panel_count,
        size=(3.7, 3.3 + legend_height(len(curves), columns)),
        into=Into(ax=ax, figure=figure),
    )
    error, gap = axes[0], axes[-1]
    band = gap.axhspan(-5, 5, color="0.9", label="prediction within 5% of observed")
    gap.legend(handles=[band], loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
    handles = []
    for i, curve in enumerate(curves):
        line, points = line_style(i), point_style(i)
        observed, spread = curve.observed_error, 2 * curve.observed_stderr
        error.plot(curve.sizes, curve.predicted_error, label=curve.name, **line)
        error.errorbar(curve.sizes, observed, spread, **points)
        handles.append(Line2D([], [], label=plain(curve.name), **points | line))
        relative = 100 * (curve.predicted_error / observed - 1)
        dodged = curve.sizes * min(1.05, 1.3 ** (1 / len(curves))) ** (i - (len(curves) - 1) / 2)
        gap.errorbar(dodged, relative, 100 * spread / observed, **points)
        if curve.predicted_accuracy is not None and curve.observed_accuracy is not None:
            axes[1].plot(curve.sizes, 100 * curve.predicted_accuracy, **line)
            axes[1].plot(curve.sizes, 100 * curve.observed_accuracy, **points)
            axes[1].set(ylabel="test accuracy (%)")
    for panel in axes:
        labels_axis(panel)
    error.set(ylabel="squared test error")
    if (low := min(curve.observed_error.min() for curve in curves)) < error.get_ylim()[1] / 10:
        error.set(yscale="log" if low else "linear")
    legend_below(figure, handles, columns)
    gap.set(ylabel="predicted vs. observed error (%)")
    return figure
