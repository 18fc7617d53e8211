"""The files of a study, which `run` and `figures` share."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from eigendecay.cli.destinations import Format, IsOurs, has_receipt, is_figure, keep_receipt

if TYPE_CHECKING:
    from eigendecay.experiments.result import Result


def result_at(folder: Path, study: str, scale: str) -> Path:
    return folder / f"{study}-{scale}.json"


def stored_result(path: Path) -> "Result | None":
    from eigendecay.experiments.result import Result

    try:
        return Result.load(path)
    except (ValueError, OSError):
        return None


def drawn_files(
    folder: Path, study: str, scale: str, formats: Sequence[Format], result: "Result | None" = None
) -> dict[Path, IsOurs]:
    """A study's figures and tables, for ``claim``. ``result`` is the one to draw, if known yet."""
    from eigendecay.paper_figs.draw import file_names

    is_table = partial(_is_table, [result, stored_result(result_at(folder, study, scale))])
    names = file_names(study, scale, formats)
    return {folder / name: is_table if name.endswith(".csv") else is_figure for name in names}


def _is_table(sources: "list[Result | None]", path: Path) -> bool:
    from eigendecay.paper_figs.draw import table_csv

    return has_receipt(path) or path.read_bytes() in map(table_csv, filter(None, sources))


def write_drawn(results: "list[Result]", folder: Path, formats: Sequence[Format]) -> list[Path]:
    from eigendecay.paper_figs.draw import draw

    paths = draw(results, folder, formats)
    for path in paths:
        if path.suffix == ".csv":
            keep_receipt(path)
    return paths
