"""Predicted over observed learning curves."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from eigendecay.arrays import Array, nonnegative
from eigendecay.estimators.comparison.results import Curves, crossings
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
from eigendecay.theory.checks import positive

MOST_NUMBERED = 4  # crossings. More would cover each other, and get only a ring.
LEGEND_LETTERS = 52  # that fit under one panel


class _Errors(NamedTuple):
    name: str
    sizes: Array
    predicted: Array
    observed: Array
    stderr: Array | None


@styled
def curves_figure(
    curves: Sequence[Curves],
    title: str = "Learning curves",
    *,
    ax: GivenAxes = None,
    figure: GivenFigure = None,
) -> Figure:
    """Draw what ``compare_curves`` returns, with a ring wherever two predicted curves cross.

    The panels are the error, the accuracy (for classes only), and the prediction's relative gap.
    Pass ``figure`` (a figure or subfigure) to draw on your own, or ``ax`` to draw the first panels
    on your own axes.
    """
    errors = [
        _Errors(c.name, c.sizes, c.predicted_error, c.observed_error, c.observed_stderr)
        for c in curves
    ]
    classes = curves[0].observed_accuracy is not None
    figure, axes = _error_panels(errors, title, 2 + classes, Into(ax=ax, figure=figure))
    for i, curve in enumerate(curves):
        if curve.predicted_accuracy is not None and curve.observed_accuracy is not None:
            axes[1].plot(curve.sizes, 100 * curve.predicted_accuracy, **line_style(i))
            axes[1].plot(curve.sizes, 100 * curve.observed_accuracy, **point_style(i))
            axes[1].set(ylabel="test accuracy (%)")
    if all(np.array_equal(curve.sizes, curves[0].sizes) for curve in curves):
        _mark_crossings(axes[0], curves)
    for panel in axes:
        labels_axis(panel)
    return figure


@styled
def prediction_figure(
    sizes: ArrayLike,
    predicted: ArrayLike,
    observed: ArrayLike,
    stderr: ArrayLike | None = None,
    names: Sequence[str] | None = None,
    title: str = "Learning curves",
    *,
    ax: GivenAxes = None,
    figure: GivenFigure = None,
) -> Figure:
    """Draw your own predicted errors over observed ones, and the relative gap between them.

    ``predicted``, ``observed`` and its ``stderr`` have shape (sizes,), or (curves, sizes) with one
    of ``names`` for each curve. ``ax`` and ``figure`` are as in ``curves_figure``.
    """
    counts = positive("sizes", sizes)
    given = {"predicted": predicted, "observed": observed}
    if stderr is not None:
        given["stderr"] = stderr
    tables = [np.atleast_2d(nonnegative(name, values)) for name, values in given.items()]
    wanted = (len(tables[0]), *counts.shape)
    for name, table in zip(given, tables, strict=True):
        if table.shape != wanted:
            raise ValueError(f"{name} has shape {table.shape}, but (curves, sizes) is {wanted}")
    names = [names] if isinstance(names, str) else names
    names = [f"curve {i + 1}" for i in range(wanted[0])] if names is None else names
    if len(names) != wanted[0]:
        raise ValueError(f"there are {wanted[0]} curves but {len(names)} names")
    errors = [
        _Errors(name, counts, tables[0][i], tables[1][i], None if stderr is None else tables[2][i])
        for i, name in enumerate(names)
    ]
    figure, axes = _error_panels(errors, title, 2, Into(ax=ax, figure=figure))
    for panel in axes:
        labels_axis(panel)
    return figure


def _error_panels(
    curves: Sequence[_Errors], title: str, count: int, into: Into
) -> tuple[Figure, list[Axes]]:
    """A figure of ``count`` panels, with the errors in the first and their gaps in the last."""
    letters = max(len(str(curve.name)) for curve in curves) + 10
    columns = max(min(len(curves), LEGEND_LETTERS * count // letters), 1)
    bars = "" if curves[0].stderr is None else ", with 2 standard errors"
    figure, axes = panels(
        f"{plain(title)}: predicted (lines) and observed (points{bars})",
        count,
        size=(3.7, 3.3 + legend_height(len(curves), columns)),
        into=into,
    )
    error, gap = axes[0], axes[-1]
    band = gap.axhspan(-5, 5, color="0.9", label="prediction within 5% of observed")
    gap.legend(handles=[band], loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
    handles = []
    for i, (name, sizes, predicted, observed, stderr) in enumerate(curves):
        line, points = line_style(i), point_style(i)
        error.plot(sizes, predicted, label=name, **line)
        error.errorbar(sizes, observed, None if stderr is None else 2 * stderr, **points)
        handles.append(Line2D([], [], label=plain(name), **points | line))
        percent = 100 / np.where(observed > 0, observed, np.nan)
        dodged = sizes * min(1.05, 1.3 ** (1 / len(curves))) ** (i - (len(curves) - 1) / 2)
        spread = None if stderr is None else 2 * stderr * percent
        gap.errorbar(dodged, predicted * percent - 100, spread, **points)
    error.set(ylabel="squared test error")
    if (low := min(curve.observed.min() for curve in curves)) < error.get_ylim()[1] / 10:
        error.set(yscale="log" if low else "linear")
    legend_below(figure, handles, columns)
    gap.set(ylabel="predicted vs. observed error (%)")
    return figure, axes


def _mark_crossings(ax: Axes, curves: Sequence[Curves]) -> None:
    errors = {curve.name: curve.predicted_error for curve in curves}
    found = [(c.predicted, errors[c.before]) for c in crossings(curves) if c.predicted]
    if not found:
        return
    places = [(at, np.interp(np.log(at), np.log(curves[0].sizes), error)) for at, error in found]
    x, y = np.transpose(places)
    rings = ax.scatter(x, y, s=70, facecolors="none", edgecolors="0.2", linewidths=0.8, zorder=3)
    ax.legend([rings], ["predicted crossing"], loc="lower left")
    for i, place in enumerate(places if len(places) <= MOST_NUMBERED else ()):
        offset, side = ((6, 6), "left") if i % 2 else ((-6, -13), "right")
        ax.annotate(f"{place[0]:,.0f}", place, offset, textcoords="offset points", ha=side)
