"""Training objectives. The method NAME is the module NAME here, whose class is ``OBJECTIVE``."""

import pkgutil
from importlib import import_module
from typing import TYPE_CHECKING

from eigendecay.experiments.config import CUSTOM, choose

if TYPE_CHECKING:
    from eigendecay.experiments.objectives.base import Objective


def methods() -> list[str]:
    return [found.name for found in pkgutil.iter_modules(__path__) if found.name != "base"]


def find_objective(method: str) -> "type[Objective]":
    if method == CUSTOM:
        raise ValueError(
            "the method is your own objective, whose code a run does not store. Pass its class in"
            " Python: pretrain(..., objective=Mine) or Run.load(folder).model(objective=Mine)"
        )
    choose("method", method, methods())
    return import_module(f"{__name__}.{method}").OBJECTIVE  # type: ignore[no-any-return]
