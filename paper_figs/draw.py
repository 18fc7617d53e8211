"""From studies' results to their figure files."""

import csv
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType

from eigendecay.experiments.result import Result
from eigendecay.experiments.study import study_names
from eigendecay.files.atomic import atomic
from eigendecay.paper_figs.style import save

# Starting processes takes as long as a few figures do.
PARALLEL_FROM = 8


def _module(study: str) -> ModuleType:
    if study not in study_names():
        raise ValueError(f"no figures are known for the study {study!r}")
    return import_module(f"eigendecay.paper_figs.{study.replace('-', '_')}")


def _write(result: Result, name: str, folder: Path) -> list[Path]:
    module = _module(result.study)
    figure = module.FIGURES[name](result)
    paths = [save(figure, folder / f"{name}.png")]
    figure.set_layout_engine("none")  # The first drawing has laid it out.
    paths.append(save(figure, folder / f"{name}.pdf"))
    if hasattr(module, "rows"):
        paths.append(folder / f"{name}.csv")
        with atomic(paths[-1]) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(module.rows(result))
    return paths


def draw(results: Sequence[Result], folder: str | Path) -> list[Path]:
    """Write each figure as PNG and PDF, and each table as CSV too."""
    place = Path(folder).resolve()
    wanted = [(result, name, place) for result in results for name in _module(result.study).FIGURES]
    if len(wanted) < PARALLEL_FROM:
        written = [_write(*each) for each in wanted]
    else:
        from joblib import Parallel, delayed

        written = Parallel(n_jobs=-1)(delayed(_write)(*each) for each in wanted)
    return [Path(folder, path.name) for paths in written for path in paths]
