"""Training objectives. The method NAME is the module NAME here, whose class is ``OBJECTIVE``."""

import pkgutil
from importlib import import_module
from typing import TYPE_CHECKING

from eigendecay.experiments.config import choose

if TYPE_CHECKING:
    from eigendecay.experiments.objectives.base import Objective


def methods() -> list[str]:
    return [found.name for found in pkgutil.iter_modules(__path__) if found.name != "base"]


def find_objective(method: str) -> "type[Objective]":
    choose("method", method, methods())
    return import_module(f"{__name__}.{method}").OBJECTIVE  # type: ignore[no-any-return]
