"""Checking the names, types and ranges of settings."""

import math
from collections.abc import Collection
from dataclasses import fields
from difflib import get_close_matches
from types import UnionType
from typing import Any, Self, get_args, get_origin


def choose(name: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise ValueError(f"unknown {name} {value!r}: choose from {', '.join(choices)}")


def _conforms(value: object, kind: Any) -> bool:
    if isinstance(kind, UnionType):
        return any(_conforms(value, option) for option in get_args(kind))
    if get_origin(kind) is tuple:
        return isinstance(value, tuple) and all(_conforms(v, get_args(kind)[0]) for v in value)
    if kind is float:
        return isinstance(value, int | float) and type(value) is not bool and math.isfinite(value)
    return type(value) is kind


def _plain(value: Any) -> Any:
    """Lists as tuples and numpy's values as Python's, so that settings compare and serialise."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return tuple(map(_plain, value)) if isinstance(value, list | tuple) else value


class Validated:
    def __post_init__(self) -> None:
        for setting in fields(self):  # type: ignore[arg-type]
            value = _plain(getattr(self, setting.name))
            if not _conforms(value, setting.type):
                kind = setting.type.__name__ if type(setting.type) is type else setting.type
                raise ValueError(f"{setting.name} must be of type {kind}, got {value!r}")
            if float in (setting.type, *get_args(setting.type)) and value is not None:
                value = float(value)  # A tensor made from `lr = 1` would round the schedule down.
            object.__setattr__(self, setting.name, value)

    def _within(self, low: float, high: float, *names: str, open_below: bool = False) -> None:
        for name in names:
            value = getattr(self, name)
            for entry in value if isinstance(value, tuple) else () if value is None else (value,):
                if not low <= entry <= high or (open_below and entry == low):
                    bounds = f"{'above' if open_below else 'at least'} {low:g}"
                    bounds += f" and at most {high:g}" if high < math.inf else ""
                    raise ValueError(f"{name} must be {bounds}, got {value}")

    @classmethod
    def from_dict(cls, settings: dict[str, Any]) -> Self:
        known = [setting.name for setting in fields(cls)]  # type: ignore[arg-type]
        for name in settings.keys() - known:
            hint = "".join(f": did you mean {k!r}?" for k in get_close_matches(name, known, 1))
            raise ValueError(f"unknown setting {name!r}{hint}")
        return cls(**settings)
