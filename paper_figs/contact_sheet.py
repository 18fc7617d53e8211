"""Small pictures in a grid, each over its caption."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from eigendecay.arrays import Array
from eigendecay.paper_figs.fonts import families_for
from eigendecay.paper_figs.style import Into, panels, plain, styled

COLUMNS = 10
CELL = (1.3, 1.62)  # Inches.
SIDE = 1.22
LONGEST_NAME = 20


@styled
def contact_sheet(
    pictures: Sequence[Array | None], names: Sequence[str], first: int, title: str
) -> Figure:
    """RGB ``pictures`` in reading order, numbered from ``first``. None leaves a gap."""
    columns, rows = min(len(pictures), COLUMNS), -(-len(pictures) // COLUMNS)
    width, height = max(columns, 4) * CELL[0], rows * CELL[1]
    figure, (ax,) = panels(plain(title), size=(width, height), into=Into())
    for index, (picture, name) in enumerate(zip(pictures, names, strict=True)):
        row, column = divmod(index, COLUMNS)
        x, y = (column + 0.5) * CELL[0], row * CELL[1] + SIDE
        if picture is None:
            ax.text(x, y - SIDE / 2, "not readable", ha="center", color="grey")
        else:
            high, wide = (SIDE * length / max(picture.shape[:2]) for length in picture.shape[:2])
            ax.imshow(picture, extent=(x - wide / 2, x + wide / 2, y, y - high))
        short = plain(name if len(name) <= LONGEST_NAME else f"…{name[1 - LONGEST_NAME :]}")
        ax.text(x, y + 0.15, str(first + index), ha="center", weight="bold")
        ax.text(x, y + 0.28, short, ha="center", size=6.5, fontfamily=families_for(short))
    ax.set(xlim=(0, width), ylim=(height, 0), aspect="equal")
    ax.set_axis_off()
    return figure
