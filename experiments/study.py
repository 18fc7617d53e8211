"""Finding and running studies.

A study is a module of ``eigendecay.experiments.studies`` with ``SUMMARY``, ``COST`` and
``PAPER_COST`` (a few words each), ``SCALES`` (a frozen dataclass of settings for each scale) and
``run(config, workspace)``, which returns its measurements as plain JSON values. Importing it loads
no torch. Its figures are the ``FIGURES`` of its namesake in ``eigendecay.paper_figs.studies``.
"""

import pkgutil
import re
from dataclasses import asdict, dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from eigendecay.experiments.config import choose
from eigendecay.experiments.result import Result

if TYPE_CHECKING:
    from eigendecay.experiments.sweeps.cluster import Cluster

STUDIES = "eigendecay.experiments.studies"


@dataclass(frozen=True)
class Workspace:
    """Where a study finds its images (``data``) and keeps its ``runs``.

    With a ``cluster``, each run gets a process of its own.
    """

    data: str | Path
    runs: str | Path
    cluster: "Cluster | None" = None


def study_names() -> list[str]:
    """The names that the command line uses, with fig10 after fig9."""
    modules = pkgutil.iter_modules(import_module(STUDIES).__path__)
    names = [found.name.replace("_", "-") for found in modules if not found.ispkg]
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(2), name))


def load_study(name: str) -> ModuleType:
    choose("study", name, study_names())
    return import_module(f"{STUDIES}.{name.replace('-', '_')}")


def run_study(name: str, scale: str, workspace: Workspace) -> Result:
    """Run the study ``name`` at the scale ``"smoke"``, ``"cpu"`` or ``"paper"``."""
    study = load_study(name)
    choose("scale", scale, study.SCALES)
    config = study.SCALES[scale]
    return Result(name, scale, asdict(config), study.run(config, workspace))
