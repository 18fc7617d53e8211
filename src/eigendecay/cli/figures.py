"""``eigendecay figures``."""

from pathlib import Path
from typing import Annotated

import typer


def figures(
    results: Annotated[
        list[Path] | None, typer.Argument(help="Files from `run`. Default: the recorded results.")
    ] = None,
    out: Annotated[Path, typer.Option(help="Folder for the figures.")] = Path("out"),
) -> None:
    """Redraw the figures of the reference experiments, as PNG and PDF."""
    from eigendecay.experiments.result import RECORDED, Result
    from eigendecay.paper_figs.draw import draw

    for path in results or sorted(RECORDED.glob("*.json")):
        print(*draw(Result.load(path), out), sep="\n")
