"""Telling one caller's network or objective from another, without storing any code."""

import ast
import hashlib
import inspect
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from torch import nn

from eigendecay.experiments.config import CUSTOM, Config
from eigendecay.experiments.objectives.base import Objective

# An upgrade of these must not keep a run from resuming.
_LIBRARIES = {"builtins", "eigendecay", "timm", "torch", "torchvision", "transformers", "typing"}


def with_own_code(
    config: Config, network: nn.Module | None, objective: type[Objective] | None
) -> Config:
    """``config``, no longer naming the encoder or the method that the caller's code replaces."""
    if network is not None:
        if not isinstance(network, nn.Module):
            raise ValueError(f"network must be an instance of torch.nn.Module, got {network!r}")
        config = replace(config, encoder=CUSTOM, widths=None, batch_norm=True, patch_size=None)
    if objective is not None:
        if not (isinstance(objective, type) and issubclass(objective, Objective)):
            raise ValueError(f"objective must be a subclass of Objective, got {objective!r}")
        config = replace(config, method=CUSTOM)
    return config


def signatures(network: nn.Module | None, objective: type[Objective] | None) -> dict[str, str]:
    """Each one's name, with a digest of its layers, their shapes and the caller's own classes."""
    found = {}
    if network is not None:
        kinds = [type(layer) for layer in network.modules()]
        parts = [kind.__name__ for kind in kinds]
        parts += [line for kind in dict.fromkeys(kinds) for line in _definition(kind)]
        weights = network.named_parameters()
        parts += [f"{name} {tuple(w.shape)}" for name, w in weights if not nn.parameter.is_lazy(w)]
        found["network"] = _signature(type(network), parts)
    if objective is not None:
        found["objective"] = _signature(objective, list(_definition(objective)))
    return found


def _signature(kind: type, parts: list[str]) -> str:
    return f"{kind.__name__} {hashlib.sha256(repr(parts).encode()).hexdigest()[:8]}"


def _definition(kind: type) -> Iterator[str]:
    """A class's constants, and its methods without comments or layout, where Python has them."""
    for base in kind.__mro__:
        if base.__module__.partition(".")[0] in _LIBRARIES:
            continue
        for name, value in vars(base).items():
            if inspect.isfunction(value):
                with suppress(OSError, SyntaxError):
                    yield ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(value))))
            elif isinstance(value, int | float | str) and not name.startswith("__"):
                yield f"{name} = {value!r}"
