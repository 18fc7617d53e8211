"""Finding and running studies.

A study is a module of ``eigendecay.experiments.studies`` with ``SUMMARY`` and ``COST`` (a few words
each), ``SCALES`` (a frozen dataclass of settings for each scale) and ``run(config, workspace)``,
which returns its measurements as plain JSON values. It imports torch only inside ``run``. Its
figures are the ``FIGURES`` of the module of the same name in ``eigendecay.paper_figs``.
"""

import pkgutil
from dataclasses import asdict, dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType

from eigendecay.experiments import studies as package
from eigendecay.experiments.result import Result


@dataclass(frozen=True)
class Workspace:
    """Where a study finds its images, and where it keeps runs so that it can resume."""

    data: Path
    runs: Path


def studies() -> dict[str, ModuleType]:
    """Every study's module, by the name that the command line uses."""
    return {
        found.name.replace("_", "-"): import_module(f"{package.__name__}.{found.name}")
        for found in pkgutil.iter_modules(package.__path__)
    }


def run_study(name: str, scale: str, workspace: Workspace) -> Result:
    known = studies()
    if name not in known:
        raise ValueError(f"unknown study {name!r}: choose from {', '.join(known)}")
    study = known[name]
    if scale not in study.SCALES:
        raise ValueError(f"unknown scale {scale!r}: choose from {', '.join(study.SCALES)}")
    config = study.SCALES[scale]
    return Result(name, scale, asdict(config), study.run(config, workspace))
