"""``eigendecay figures``."""

from pathlib import Path
from typing import Annotated

import typer

from eigendecay.cli.destinations import (
    PNG_AND_PDF,
    FigureFolder,
    Formats,
    Overwrite,
    claim,
)
from eigendecay.cli.study_files import drawn_files, write_drawn


def figures(
    results: Annotated[
        list[Path] | None,
        typer.Argument(
            help="Files from `run`, or names of recorded studies. Default: every recorded study."
        ),
    ] = None,
    out: FigureFolder = Path("out"),
    formats: Formats = PNG_AND_PDF,
    overwrite: Overwrite = False,
) -> None:
    """Redraw the figures and tables of the reference experiments.

    Prints the paths that it wrote. A table is also written as CSV.
    """
    from eigendecay.experiments.result import Result, recorded

    known = recorded()
    paths = [known.get(str(given), given) for given in results or ()] or list(known.values())
    if missing := [path for path in paths if not path.is_file()]:
        raise ValueError(f"{missing[0]} is neither a file nor one of {', '.join(known)}")
    loaded = [Result.load(path) for path in paths]
    for result in loaded:
        claim(drawn_files(out, result.study, result.scale, formats, result), paths, overwrite)
    print(*write_drawn(loaded, out, formats), sep="\n")
