"""From studies' results to their figure files."""

import csv
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType

from eigendecay.experiments.config import choose
from eigendecay.experiments.result import Result
from eigendecay.experiments.study import study_names
from eigendecay.files.atomic import atomic
from eigendecay.paper_figs.style import save

# Starting processes takes as long as a few figures do.
PARALLEL_FROM = 8


def _module(study: str) -> ModuleType:
    choose("study", study, study_names())
    return import_module(f"eigendecay.paper_figs.studies.{study.replace('-', '_')}")


def _write(result: Result, name: str, folder: Path) -> list[Path]:
    choose("scale", result.scale, ("smoke", "cpu", "paper"))
    module = _module(result.study)
    try:
        figure = module.FIGURES[name](result)
    except (LookupError, TypeError) as error:
        raise ValueError(f"this is not a whole result of {result.study}: {error!r}") from error
    stem = name if result.scale == "cpu" else f"{name}-{result.scale}"
    paths = [save(figure, folder / f"{stem}.png")]
    figure.set_layout_engine("none")  # The first drawing has laid it out.
    paths.append(save(figure, folder / f"{stem}.pdf"))
    if hasattr(module, "rows"):
        paths.append(folder / f"{stem}.csv")
        with atomic(paths[-1]) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(module.rows(result))
    return paths


def draw(results: Sequence[Result], folder: str | Path) -> list[Path]:
    """Write each figure as PNG and PDF, and each table as CSV too. Scales but cpu add a suffix."""
    place = Path(folder).resolve()
    wanted = [(result, name, place) for result in results for name in _module(result.study).FIGURES]
    if len(wanted) < PARALLEL_FROM:
        written = [_write(*each) for each in wanted]
    else:
        from joblib import Parallel, delayed

        written = Parallel(n_jobs=-1)(delayed(_write)(*each) for each in wanted)
    return [Path(folder, path.name) for paths in written for path in paths]
