"""``eigendecay figures``."""

from pathlib import Path
from typing import Annotated

import typer

from eigendecay.cli.output import FigureFolder


def figures(
    results: Annotated[
        list[Path] | None, typer.Argument(help="Files from `run`. Default: the recorded results.")
    ] = None,
    out: FigureFolder = Path("out"),
) -> None:
    """Redraw the figures of the reference experiments, as PNG and PDF."""
    from eigendecay.experiments.result import RECORDED, Result
    from eigendecay.paper_figs.draw import draw

    for path in results or sorted(RECORDED.glob("*.json")):
        print(*draw(Result.load(path), out), sep="\n")
