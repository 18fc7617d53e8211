"""A partition into linear regions."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import zip_longest
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.offsetbox import AnnotationBbox, OffsetImage, TextArea

from eigendecay.arrays import Array, FloatArray
from eigendecay.paper_figs.fonts import families_for
from eigendecay.paper_figs.style import (
    COLOURS,
    GivenAxes,
    GivenFigure,
    Into,
    canvas,
    plain,
    styled,
    with_given,
)

if TYPE_CHECKING:
    from eigendecay.sim.regions import Partition

PIXELS = 1000


def show_boundaries(
    axes: Axes, ink: FloatArray, half_width: float, points: Array, darkness: float
) -> None:
    """Draw an image of boundary lengths, in which a length of ``1 / darkness`` is a dark grey."""
    extent = (-half_width, half_width, -half_width, half_width)
    axes.imshow(np.exp(-darkness * ink), "gray", vmin=0, vmax=1, origin="lower", extent=extent)
    x, y = np.reshape(points, (-1, 2)).T
    axes.scatter(x, y, s=45, c=COLOURS[1], edgecolors="white", zorder=4)
    axes.set(xlim=extent[:2], ylim=extent[2:])
    axes.spines[:].set_visible(True)


def mark(axes: Axes, label: str, point: Array, picture: Array | None) -> None:
    """Put the picture on the side of the point towards the middle, and the label opposite."""
    up, frame = (1 if point[1] < 0 else -1), {"facecolor": "white", "edgecolor": COLOURS[1]}
    beside = partial(
        AnnotationBbox, xy=tuple(point), boxcoords="offset points", pad=0.2, bboxprops=frame
    )
    text = TextArea(plain(label), textprops={"fontfamily": families_for(plain(label))})
    axes.add_artist(beside(text, xybox=(0, -14 * up)))
    if picture is not None:
        values = np.atleast_2d(np.squeeze(picture)).astype(float)
        values = (values - values.min()) / (np.ptp(values) or 1)
        image = OffsetImage(values, zoom=40 / max(values.shape[:2]), cmap="gray")
        axes.add_artist(beside(image, xybox=(0, 29 * up)))


@styled
def partition_figure(
    regions: "Partition",
    marks: Mapping[str, Array] | None = None,
    pictures: Sequence[Array] = (),
    *,
    ax: GivenAxes = None,
    figure: GivenFigure = None,
) -> Figure:
    """Draw the regions (kept with ``polygons=True``), then histograms of their shapes.

    ``marks`` maps a label to a point of the plane. ``pictures`` are shown beside those points.
    Pass ``figure`` (a figure or subfigure) to draw on your own, or ``ax`` to draw the first panels
    on your own axes.
    """
    from eigendecay.sim.regions.raster import ink

    into = Into(ax=ax, figure=figure)
    figure = canvas(f"{len(regions):,} linear regions", (10.4, 7.5), into)
    grid = figure.add_gridspec(3, 2, width_ratios=(2.6, 1))
    cells = [grid[:, 0], *(grid[row, 1] for row in range(3))]
    square, *histograms, sides = with_given([figure.add_subplot(cell) for cell in cells], into)
    marks, lengths = marks or {}, ink(regions, PIXELS)
    darkness = 0.6 / max(lengths.mean(), 0.5)
    show_boundaries(square, lengths, regions.half_width, np.array([*marks.values()]), darkness)
    for (label, point), picture in zip_longest(marks.items(), pictures):
        mark(square, label, point, picture)

    shapes = {"area": regions.areas, "eccentricity": regions.eccentricity}
    for axes, (name, values) in zip(histograms, shapes.items(), strict=True):
        axes.set(xlabel=name, ylabel="regions", xscale="log")
        logs = np.log10(values[(values > 0) & np.isfinite(values)])
        counts, edges = np.histogram(logs, 50, (logs.min() - 0.05, logs.max() + 0.05))
        axes.stairs(counts, 10**edges, fill=True)
        axes.tick_params(which="minor", labelbottom=False)
    sides.set(xlabel="sides", ylabel="regions")
    sides.bar(*np.unique(regions.sides, return_counts=True))
    sides.locator_params(axis="x", integer=True, min_n_ticks=1)
    return figure
