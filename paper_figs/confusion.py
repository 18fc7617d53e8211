"""Which classes a few-label classifier takes for which."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from eigendecay.arrays import Array
from eigendecay.estimators.classifier.probe import Probe
from eigendecay.paper_figs.fonts import families_for
from eigendecay.paper_figs.style import GivenAxes, GivenFigure, Into, panels, plain, styled

MOST_CLASSES = 20
LONGEST_NAME = 28


@styled
def confusion_figure(
    model: Probe, title: str, *, ax: GivenAxes = None, figure: GivenFigure = None
) -> Figure:
    """Draw a fitted classifier's confusion matrix on its held-out labels, with each class's recall.

    Of more than 20 classes it shows the 20 with the lowest recall, and one column for the rest.
    Pass ``figure`` (a figure or subfigure) or ``ax`` to draw on your own.
    """
    selection = model.selection_
    counts, recall = selection.confusion, selection.recall
    shown = np.sort(np.argsort(recall, kind="stable")[:MOST_CLASSES])
    names = [_shortened(str(name)) for name in model.classes_[shown]]
    side = max(2.4, 0.3 * len(shown)) + 0.07 * max(map(len, names))
    size, into = (side + 2.2, side + 0.9), Into(ax=ax, figure=figure)
    figure, (axes,) = panels(plain(title), size=size, into=into)
    if selection.balanced_accuracy is None:
        axes.set_axis_off()
        axes.text(0.5, 0.5, "No label could be held out.\nLabel more of each class.", ha="center")
        return figure

    cells, columns = counts[np.ix_(shown, shown)], names
    heading = f"Held-out labels: balanced accuracy {selection.balanced_accuracy:.0%}"
    if (known := np.isfinite(recall).sum()) < len(recall):
        heading += f"\nover {known:,} of {len(recall):,} classes"
    if rest := len(counts) - len(shown):
        cells = np.column_stack([cells, counts[shown].sum(axis=1) - cells.sum(axis=1)])
        columns = [*names, f"the other {rest:,}"]
        heading += f"\nThe {len(shown)} of {len(counts):,} classes with the lowest recall"
    _draw_cells(axes, cells)
    font = families_for("".join(names))
    slanted: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(range(len(columns)), map(plain, columns), fontfamily=font, **slanted)
    axes.set_yticks(range(len(names)), map(plain, names), fontfamily=font)
    axes.set(title=heading, xlabel="predicted", ylabel="label")
    right = axes.secondary_yaxis("right", ylabel="recall")
    right.set_yticks(
        range(len(names)), ["unknown" if np.isnan(r) else f"{r:.0%}" for r in recall[shown]]
    )
    return figure


def _draw_cells(axes: Axes, cells: Array) -> None:
    """Each cell has its count, and is shaded by its share of the row."""
    shares = cells / np.maximum(cells.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    axes.spines[:].set_visible(True)
    for row, column in np.argwhere(cells):
        colour = "white" if shares[row, column] > 0.55 else "black"
        axes.text(column, row, str(cells[row, column]), ha="center", va="center", color=colour)


def _shortened(name: str) -> str:
    """On one line. Long names often differ only at their ends, so the middle goes."""
    name, half = " ".join(name.split()), LONGEST_NAME // 2
    return name if len(name) <= LONGEST_NAME else f"{name[:half]}…{name[1 - half :]}"
