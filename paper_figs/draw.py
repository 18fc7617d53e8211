"""From a study's result to its figure files."""

from importlib import import_module
from pathlib import Path

from eigendecay.experiments.result import Result
from eigendecay.experiments.study import studies
from eigendecay.paper_figs.style import save


def draw(result: Result, folder: Path) -> list[Path]:
    """Write each figure of ``result`` as PNG and PDF."""
    if result.study not in studies():
        raise ValueError(f"no figures are known for the study {result.study!r}")
    module = import_module(f"eigendecay.paper_figs.{result.study.replace('-', '_')}")
    figures = {name: build(result) for name, build in module.FIGURES.items()}
    return [
        save(figure, folder / f"{name}.{suffix}")
        for name, figure in figures.items()
        for suffix in ("png", "pdf")
    ]
