"""The one style of every figure. Nothing here touches pyplot or the user's own settings."""

import io
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from eigendecay.files.atomic import atomic
from eigendecay.paper_figs.seal import blank_metadata, sealed

P = ParamSpec("P")

# Okabe and Ito's palette, which stays distinct under colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
STYLE: Any = {
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "figure.titlesize": 11,
    "font.size": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.markersize": 4,
    "pdf.fonttype": 42,
    "savefig.dpi": 150,
    "text.parse_math": True,
    "text.usetex": False,
}


def styled(draw: Callable[P, Figure]) -> Callable[P, Figure]:
    """Decorate a function that builds a figure."""

    @wraps(draw)
    def in_style(*args: P.args, **kwargs: P.kwargs) -> Figure:
        with mpl.rc_context(STYLE):
            return draw(*args, **kwargs)

    return in_style


def panels(
    title: str, columns: int = 1, rows: int = 1, size: tuple[float, float] = (4.2, 3.4)
) -> tuple[Figure, list[Axes]]:
    """A titled figure and its axes in reading order, each ``size`` inches."""
    figure = Figure(figsize=(size[0] * columns, size[1] * rows + 0.3), layout="constrained")
    figure.suptitle(title)
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def labels_axis(ax: Axes) -> None:
    """Make the x axis a log scale of label counts, in plain numbers. Call it after plotting."""
    ax.set(xscale="log", xlabel="labelled rows in all")
    low, high = ax.get_xlim()
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 60 * low else (1,)))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.xaxis.set_minor_formatter(NullFormatter())


def plain(text: object) -> str:
    """A user's text, escaped so that it is not read as mathematics nor hidden from a legend."""
    return "\N{ZERO WIDTH SPACE}" + str(text).replace("$", r"\$")


def save(figure: Figure, path: Path) -> Path:
    """Write ``figure`` as PNG, PDF or SVG, whichever the suffix names."""
    suffix, content = path.suffix[1:].lower(), io.BytesIO()
    with mpl.rc_context(STYLE):
        figure.savefig(content, format=suffix, metadata=blank_metadata(suffix))
    with atomic(path) as scratch:
        scratch.write_bytes(sealed(content.getvalue()))
    return path
