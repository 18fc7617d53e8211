"""From studies' results to their figure files."""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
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


def _names(study: str, scale: str, figure: str, formats: Sequence[str]) -> list[str]:
    choose("scale", scale, ("smoke", "cpu", "paper"))
    stem = figure if scale == "cpu" else f"{figure}-{scale}"
    suffixes = [*formats, "csv"] if hasattr(_module(study), "rows") else formats
    return [f"{stem}.{suffix}" for suffix in dict.fromkeys(suffixes)]


def file_names(study: str, scale: str, formats: Sequence[str]) -> list[str]:
    """The names of the files that ``draw`` writes for a study."""
    return [
        name for figure in _module(study).FIGURES for name in _names(study, scale, figure, formats)
    ]


def table_csv(result: Result) -> bytes:
    """The CSV file of a study that has a table."""
    with _whole(result):
        csv.writer(text := io.StringIO()).writerows(_module(result.study).rows(result))
    return text.getvalue().encode()


@contextmanager
def _whole(result: Result) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError) as error:
        raise ValueError(f"this is not a whole result of {result.study}: {error!r}") from error


def _write(result: Result, name: str, folder: Path, formats: Sequence[str]) -> None:
    with _whole(result):
        figure = _module(result.study).FIGURES[name](result)
    for file in _names(result.study, result.scale, name, formats):
        if file.endswith(".csv"):
            with atomic(folder / file) as scratch:
                scratch.write_bytes(table_csv(result))
        else:
            save(figure, folder / file)
            figure.set_layout_engine("none")  # The first drawing has laid it out.


def draw(
    results: Sequence[Result], folder: str | Path, formats: Sequence[str] = ("png", "pdf")
) -> list[Path]:
    """Write each figure of each result into ``folder``, and return the files' paths.

    ``formats`` may hold ``"png"``, ``"pdf"`` and ``"svg"``. A table is also written as CSV. Scales
    other than cpu add a suffix to the name. Existing files are replaced.
    """
    place = Path(folder).resolve()
    paths = [Path(folder, name) for r in results for name in file_names(r.study, r.scale, formats)]
    wanted = [(r, name, place, formats) for r in results for name in _module(r.study).FIGURES]
    if len(wanted) >= PARALLEL_FROM:
        from joblib import Parallel, delayed

        # A worker's error has no traceback here. The loop below meets it again, with one.
        with suppress(ValueError):
            Parallel(n_jobs=-1)(delayed(_write)(*each) for each in wanted)
            return paths
    for each in wanted:
        _write(*each)
    return paths
