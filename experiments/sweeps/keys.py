"""The text whose digest names a file in the cache. This module loads no torch.

A key must outlive the code that made it, or users' finished runs would be orphaned. So the settings
of training are always written as the first release had them, and a later setting is added only
where it differs from its default. That default must therefore mean "train as before".
"""

import hashlib
from dataclasses import fields
from typing import Any

from eigendecay.experiments.config import Config, Views

# The first release's settings, in its order and with its defaults. Never edit these.
_VIEWS = {
    "min_area": 0.08,
    "flip": 0.5,
    "jitter": 0.8,
    "brightness": 0.4,
    "contrast": 0.4,
    "saturation": 0.4,
    "hue": 0.1,
    "grey": 0.2,
    "blur": 0.0,
}
_CONFIG = {
    "method": "barlow",
    "encoder": "small",
    "widths": None,
    "batch_norm": True,
    "projector_depth": 2,
    "projector_width": 1024,
    "rho": 0.01,
    "temperature": 0.2,
    "margin": 0.2,
    "queue": 4096,
    "teacher_momentum": 0.99,
    "stop_gradient": True,
    "predictor": True,
    "predictor_lr_factor": None,
    "epochs": 10,
    "batch_size": 256,
    "optimizer": "adamw",
    "lr": None,
    "momentum": 0.9,
    "weight_decay": 0.0004,
    "warmup": 0.05,
    "seed": 0,
    "precision": "auto",
    "views": "auto",
    "size": None,
    "mean": None,
    "std": None,
    "limit": None,
    "monitor_every": None,
    "probe_images": 20_000,
}
# These say how a run is carried out, not what it finds, so every key has the same values for them.
_EXECUTION = {"device": "auto", "compile": False, "cuda_graph": True, "checkpoint_seconds": 30.0}


def digest(key: str, length: int) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:length]


def key_fields(settings: Any) -> dict[str, Any]:
    """The fields of a dataclass that belong in a key, in the key's order."""
    if not isinstance(settings, Config | Views):
        return dict(vars(settings))
    first, execution = (_CONFIG, _EXECUTION) if isinstance(settings, Config) else (_VIEWS, {})
    later = [
        field.name
        for field in fields(settings)
        if field.name not in first and field.compare
        if getattr(settings, field.name) != field.default
    ]
    return {name: getattr(settings, name) for name in (*first, *sorted(later))} | execution


def key_repr(value: Any) -> str:
    """``repr(value)``, with only the ``key_fields`` of a ``Config`` or its ``Views``."""
    if not isinstance(value, Config | Views):
        return repr(value)
    parts = (f"{name}={key_repr(entry)}" for name, entry in key_fields(value).items())
    return f"{type(value).__name__}({', '.join(parts)})"


def run_key(config: Config) -> str:
    """The settings in which ``config`` differs from the first release's defaults."""
    usual = (_CONFIG | _EXECUTION).items()
    changed = (pair for pair in key_fields(config).items() if pair not in usual)
    return f"[{', '.join(f'({name!r}, {key_repr(value)})' for name, value in changed)}]"
