"""Named recipes: settings that replace the defaults."""

from dataclasses import replace
from typing import Any

from eigendecay.experiments.config.views import VIEWS

# Chosen for accuracy per second on CIFAR-10, as scored on held-out training images.
_FAST: dict[str, Any] = {
    "method": "simclr",
    "encoder": "whitened",
    "projector_width": 256,
    "temperature": 0.15,
    "rho": 0.03,
    "epochs": 2,
    "batch_size": 128,
    "optimizer": "muon",
    "momentum": 0.7,
    "schedule": "linear",
    "views": "fast",
    "size": 32,
}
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
    "fast": _FAST,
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
