"""``eigendecay figures``."""

from pathlib import Path
from typing import Annotated

import typer

from eigendecay.cli.output import FigureFolder


def figures(
    results: Annotated[
        list[Path] | None,
        typer.Argument(help="Files from `run`, or names of recorded studies. Default: all those."),
    ] = None,
    out: FigureFolder = Path("out"),
) -> None:
    """Redraw the figures and tables of the reference experiments, as PNG and PDF."""
    from eigendecay.experiments.result import Result, recorded
    from eigendecay.paper_figs.draw import draw

    known = recorded()
    paths = [known.get(str(given), given) for given in results or ()] or list(known.values())
    if missing := [path for path in paths if not path.is_file()]:
        raise ValueError(f"{missing[0]} is neither a file nor one of {', '.join(known)}")
    print(*draw([Result.load(path) for path in paths], out), sep="\n")
