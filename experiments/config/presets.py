"""Named recipes: settings that replace the defaults."""

from dataclasses import replace
from typing import Any

from eigendecay.experiments.config.views import VIEWS

# He & Ozay, Appendices C.1 and C.3.
_PAPER: dict[str, Any] = {
    "encoder": "resnet18",
    "epochs": 100,
    "optimizer": "sgd",
    "warmup": 0.0,
    "views": "cifar",
    "mean": (0.4914, 0.4822, 0.4465),
    "std": (0.2023, 0.1994, 0.2010),
}
_BARLOW = _PAPER | {"method": "barlow", "lr": 0.25}
PRESETS: dict[str, dict[str, Any]] = {
    "paper-barlow": _BARLOW,
    "paper-barlow-stl10": _BARLOW
    | {"views": replace(VIEWS["imagenet"], blur=1), "mean": (0, 0, 0), "std": (1, 1, 1)},
    "paper-simclr": _PAPER
    | {"method": "simclr", "lr": 0.32, "temperature": 0.5}
    | {"projector_width": 256, "batch_size": 512},
    "paper-supervised": _PAPER
    | {"method": "supervised", "lr": 0.05, "weight_decay": 0.0003}
    | {"epochs": 160, "batch_size": 128, "views": "none"},
}
