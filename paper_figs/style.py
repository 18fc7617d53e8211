"""The one style of every figure. Nothing here touches pyplot or the user's own settings."""

import io
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any, TypedDict, cast

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.text import Text
from matplotlib.ticker import LogLocator, NullFormatter

from eigendecay.files.atomic import atomic
from eigendecay.paper_figs.fonts import families_for, has_fallback
from eigendecay.paper_figs.seal import blank_metadata, sealed

GivenAxes = Axes | Iterable[Axes] | None
GivenFigure = Figure | SubFigure | None

# Okabe and Ito's palette, which stays distinct under colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = "os^DvPX*"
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


class Into(TypedDict, total=False):
    """Where a figure function draws, if not on a new figure. Give at most one."""

    ax: GivenAxes
    """Your axes, for the panels in reading order. Panels beyond them are left out."""
    figure: GivenFigure
    """Your figure or subfigure, which gets all the panels, the title and the legend."""


def styled[**P](draw: Callable[P, Figure]) -> Callable[P, Figure]:
    """Decorate a function that draws on ``panels``, so that it returns the figure to save."""

    @wraps(draw)
    def in_style(*args: P.args, **kwargs: P.kwargs) -> Figure:
        with mpl.rc_context(STYLE):
            drawn = draw(*args, **kwargs)
            if theirs := _given_axes(cast("Into", kwargs)):
                for shared in drawn.legends:  # The first panel stands in for the figure.
                    names = [text.get_text() for text in shared.get_texts()]
                    theirs[0].legend(shared.legend_handles, names, prop=shared.prop)  # type: ignore[arg-type]
        return (theirs[0].figure if theirs else drawn).figure

    return in_style


def _given_axes(into: Into) -> list[Axes]:
    return [] if into.get("ax") is None else list(np.ravel(cast("Any", into["ax"])))


def canvas(title: str, size: tuple[float, float], into: Into) -> Figure:
    """The titled figure that ``into`` gives, or a new one of ``size`` inches."""
    if unknown := into.keys() - {"ax", "figure"}:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    if (figure := into.get("figure")) is None:
        figure = Figure(figsize=size)
    elif _given_axes(into):
        raise ValueError("pass either ax or figure, not both")
    whole = figure.figure
    if not whole.axes and whole.get_layout_engine() is None:
        whole.set_layout_engine("constrained")  # A legend under the panels needs it.
    figure.suptitle(title, fontfamily=families_for(title))
    return cast("Figure", figure)


def with_given(axes: Sequence[Axes], into: Into) -> list[Axes]:
    """A figure's panels, with the caller's axes in place of the first ones."""
    if len(theirs := _given_axes(into)) > len(axes):
        raise ValueError(f"ax has {len(theirs)} axes, but this figure has only {len(axes)}")
    return [*theirs, *axes[len(theirs) :]]


def panels(
    title: str,
    columns: int = 1,
    rows: int = 1,
    size: tuple[float, float] = (4.2, 3.4),
    *,
    into: Into,
) -> tuple[Figure, list[Axes]]:
    """A titled figure and its axes in reading order, each ``size`` inches."""
    figure = canvas(title, (size[0] * columns, size[1] * rows + 0.3), into)
    return figure, with_given(list(figure.subplots(rows, columns, squeeze=False).flat), into)


def line_style(index: int) -> dict[str, Any]:
    """A look that no other index has: once the colours run out, dashes with ever more dots."""
    turn, colour = divmod(index, len(COLOURS))
    dashes = (0, (5, 1.2, *(1, 1.2) * turn)) if turn else "-"
    return {"color": COLOURS[colour], "linestyle": dashes}


def point_style(index: int) -> dict[str, Any]:
    """The points that go with ``line_style(index)``."""
    turn, colour = divmod(index, len(COLOURS))
    return {"color": COLOURS[colour], "marker": MARKERS[turn % len(MARKERS)], "linestyle": ""}


def legend_below(figure: Figure, handles: Sequence[Artist], columns: int) -> None:
    """One legend for all the panels. Its labels may be in any script."""
    families = families_for("".join(str(handle.get_label()) for handle in handles))
    figure.legend(
        handles=handles,
        loc="outside lower center",
        ncols=columns,
        handlelength=2 if len(handles) <= len(COLOURS) else 4,
        prop={"family": families, "size": STYLE["legend.fontsize"]},
    )


def legend_height(entries: int, columns: int) -> float:
    """Inches that ``legend_below`` needs beyond its first row."""
    return 0.17 * ((entries - 1) // columns)


def labels_axis(ax: Axes) -> None:
    """Make the x axis a log scale of label counts, in plain numbers. Call it after plotting."""
    ax.set(xscale="log", xlabel="labelled rows (total)")
    low, high = ax.get_xlim()
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 60 * low else (1,)))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.xaxis.set_minor_formatter(NullFormatter())


def plain(text: object) -> str:
    """A user's text, escaped so that it is not read as mathematics nor hidden from a legend.

    The leading mark also keeps a right-to-left name from reordering the rest of its line.
    """
    # A file's name may hold bytes that the locale could not decode.
    decoded = str(text).encode(errors="surrogateescape").decode(errors="replace")
    return "\N{LEFT-TO-RIGHT MARK}" + decoded.replace("$", r"\$")


def save(figure: Figure, path: Path) -> Path:
    """Write ``figure`` as PNG, PDF or SVG, whichever the suffix names."""
    suffix, content = path.suffix[1:].lower(), io.BytesIO()
    with mpl.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # `families_for` has said so, once.
        if suffix == "pdf" and any(map(has_fallback, figure.findobj(Text))):
            mpl.rcParams["pdf.fonttype"] = 3  # As Type 42, most CJK fonts give an invalid file.
        figure.savefig(content, format=suffix, metadata=blank_metadata(suffix))
    with atomic(path) as scratch:
        scratch.write_bytes(sealed(content.getvalue()))
    return path
