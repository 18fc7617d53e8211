"""Every setting of a training run, typed and checked. This module loads no torch."""

import math
import tomllib
from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from difflib import get_close_matches
from pathlib import Path
from types import UnionType
from typing import Any, Self, get_args, get_origin

ENCODERS = ("small", "mlp", "resnet18", "resnet50")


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


class _Settings:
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


@dataclass(frozen=True)
class Views(_Settings):
    """How a view is drawn from an image. The defaults are SimCLR's for CIFAR-10.

    ``min_area`` is the smallest share of the image that a crop keeps, and 1 turns cropping off.
    ``flip``, ``jitter``, ``grey`` and ``blur`` are probabilities. The rest are jitter's strengths.
    """

    min_area: float = 0.08
    flip: float = 0.5
    jitter: float = 0.8
    brightness: float = 0.4
    contrast: float = 0.4
    saturation: float = 0.4
    hue: float = 0.1
    grey: float = 0.2
    blur: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._within(0, 1, "min_area", open_below=True)
        self._within(0, 1, "flip", "jitter", "grey", "blur")
        self._within(0, math.inf, "brightness", "contrast", "saturation")
        self._within(0, 0.5, "hue")


VIEWS = {
    "cifar": Views(),
    "light": Views(min_area=0.3),
    "imagenet": Views(brightness=0.8, contrast=0.8, saturation=0.8, hue=0.2, blur=0.5),
    "crop-flip": Views(jitter=0, grey=0),
    "mild": Views(min_area=0.6, flip=0, jitter=0, grey=0),
    "none": Views(min_area=1, flip=0, jitter=0, grey=0),
}


@dataclass(frozen=True)
class Config(_Settings):
    """What to train and how. docs/pretraining.md describes each setting.

    ``device``, ``compile``, ``cuda_graph`` and ``checkpoint_seconds`` say only how the work is
    carried out, so a run may resume under other values of them.
    """

    method: str = "barlow"
    encoder: str = "small"
    widths: tuple[int, ...] | None = None
    batch_norm: bool = True
    projector_depth: int = 2
    projector_width: int = 1024

    rho: float = 0.01
    temperature: float = 0.2
    margin: float = 0.2
    queue: int = 4096
    teacher_momentum: float = 0.99
    stop_gradient: bool = True
    predictor: bool = True
    predictor_lr_factor: float | None = None

    epochs: int = 10
    batch_size: int = 256
    optimizer: str = "adamw"
    lr: float | None = None
    momentum: float = 0.9
    weight_decay: float = 0.0004
    warmup: float = 0.05
    seed: int = 0
    precision: str = "auto"

    views: str | Views = "auto"
    size: int | None = None
    mean: tuple[float, ...] | None = None
    std: tuple[float, ...] | None = None
    limit: int | None = None

    monitor_every: int | None = None
    probe_images: int = 20_000

    device: str = field(default="auto", compare=False)
    compile: bool = field(default=False, compare=False)
    cuda_graph: bool = field(default=True, compare=False)
    checkpoint_seconds: float = field(default=30.0, compare=False)

    _: KW_ONLY
    scaled_loss: bool = True

    def __post_init__(self) -> None:
        if isinstance(self.views, dict):
            object.__setattr__(self, "views", Views.from_dict(self.views))
        super().__post_init__()
        choose("encoder", self.encoder, ENCODERS)
        choose("optimizer", self.optimizer, ("adamw", "sgd"))
        choose("precision", self.precision, ("auto", "bfloat16", "float32"))
        if isinstance(self.views, str):
            choose("views", self.views, ("auto", *VIEWS))
        self._within(0, 1, "momentum", "teacher_momentum", "warmup", "mean")
        self._within(0, math.inf, "rho", "margin", "weight_decay", "checkpoint_seconds")
        self._within(0, math.inf, "epochs", "seed")
        self._within(
            0, math.inf, "lr", "predictor_lr_factor", "temperature", "std", open_below=True
        )
        self._within(1, math.inf, "widths", "projector_depth", "projector_width", "queue")
        self._within(1, math.inf, "monitor_every", "size")
        self._within(2, math.inf, "batch_size", "limit")
        self._within(10, math.inf, "probe_images")
        if self.widths is not None and (not self.widths or self.encoder.startswith("resnet")):
            raise ValueError("widths lists one or more layers of the small or mlp encoder")
        if not self.batch_norm and self.encoder != "mlp":
            raise ValueError("only the mlp encoder can go without batch_norm")

    @classmethod
    def load(
        cls,
        file: str | Path | None = None,
        preset: str | None = None,
        flags: dict[str, Any] | None = None,
    ) -> Self:
        """A preset, then a TOML file (which may name its own ``preset``), then ``flags`` on top."""
        try:
            written = tomllib.loads(Path(file).read_text("utf-8-sig")) if file else {}
        except ValueError as error:
            raise ValueError(f"{file} is not TOML: {error}") from error
        named = written.pop("preset", None)
        if preset := preset or named:
            choose("preset", preset, tuple(PRESETS))
        return cls.from_dict((PRESETS[preset] if preset else {}) | written | (flags or {}))

    @property
    def peak_lr(self) -> float:
        adamw = 0.0005 if self.method in ("simsiam", "byol") else 0.002
        return self.lr or (adamw if self.optimizer == "adamw" else 0.1)

    def lr_factor(self, weight: str) -> float:
        """A predictor that lags lets directions die. SGD keeps the published recipes' one rate."""
        default = 30.0 if self.optimizer == "adamw" else 1.0
        return (self.predictor_lr_factor or default) if weight.startswith("predictor.") else 1.0

    def lr_at(self, step: int, steps: int) -> float:
        """A linear warm-up over the share ``warmup`` of the steps, then a cosine down to 0."""
        rising = int(self.warmup * steps)
        if step < rising:
            return self.peak_lr * (step + 1) / rising
        return self.peak_lr * (1 + math.cos(math.pi * (step - rising) / (steps - rising))) / 2

    def views_for(self, channels: int, size: int) -> Views:
        if isinstance(self.views, Views):
            return self.views
        automatic = "mild" if channels == 1 else "light" if size <= 64 else "imagenet"
        return VIEWS[automatic if self.views == "auto" else self.views]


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
