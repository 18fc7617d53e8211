"""Every setting of a training run."""

import math
import re
import tomllib
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, Self

from eigendecay.experiments.config.presets import PRESETS
from eigendecay.experiments.config.validation import Validated, choose
from eigendecay.experiments.config.views import VIEWS, Views

ENCODERS = ("small", "whitened", "mlp", "resnet18", "resnet50")
TIMM = "timm/"
CUSTOM = "custom"  # The encoder or method of a run that was given the caller's own.


@dataclass(frozen=True)
class Config(Validated):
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
    patch_size: int | None = None
    schedule: str = "cosine"
    beta: float | None = None
    beta_weight: float = 1.0

    def __post_init__(self) -> None:
        if isinstance(self.views, dict):
            object.__setattr__(self, "views", Views.from_dict(self.views))
        super().__post_init__()
        # A plain name only: timm would fetch or read whatever "hf-hub:..." points to.
        if self.encoder != CUSTOM and not re.fullmatch(rf"{TIMM}\w[\w.-]*", self.encoder):
            choose("encoder", self.encoder, (*ENCODERS, f"{TIMM}NAME"))
        choose("optimizer", self.optimizer, ("adamw", "sgd", "muon"))
        choose("schedule", self.schedule, ("cosine", "linear"))
        choose("precision", self.precision, ("auto", "bfloat16", "float32"))
        if isinstance(self.views, str):
            choose("views", self.views, ("auto", *VIEWS))
        self._within(0, 1, "momentum", "teacher_momentum", "warmup", "mean")
        self._within(0, math.inf, "rho", "margin", "weight_decay", "checkpoint_seconds")
        self._within(0, math.inf, "epochs", "seed", "beta")
        self._within(0, math.inf, "beta_weight", open_below=True)
        self._within(
            0, math.inf, "lr", "predictor_lr_factor", "temperature", "std", open_below=True
        )
        self._within(1, math.inf, "widths", "projector_depth", "projector_width", "queue")
        self._within(1, math.inf, "monitor_every", "size", "patch_size")
        self._within(2, math.inf, "batch_size", "limit")
        self._within(10, math.inf, "probe_images")
        if self.widths is not None and (
            not self.widths or self.encoder not in ("small", "whitened", "mlp")
        ):
            raise ValueError("widths lists one or more layers of a whitened, small or mlp encoder")
        if not self.batch_norm and self.encoder != "mlp":
            raise ValueError("only the mlp encoder can go without batch_norm")
        if self.patch_size and not self.encoder.startswith(TIMM):
            raise ValueError("patch_size is for timm's transformers")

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
    def is_built_in(self) -> bool:
        """Whether the encoder and the method are both this package's own."""
        return self.encoder in ENCODERS and self.method != CUSTOM

    def lr_at(self, step: int, steps: int, peak: float) -> float:
        """A rise over the share ``warmup`` of the steps, then the ``schedule`` down to 0."""
        rising = int(self.warmup * steps)
        if step < rising:
            return peak * (step + 1) / rising
        if self.schedule == "linear":
            return peak * (steps - step) / (steps - rising)
        return peak * (1 + math.cos(math.pi * (step - rising) / (steps - rising))) / 2

    def views_for(self, channels: int, size: int) -> Views:
        if isinstance(self.views, Views):
            return self.views
        automatic = "mild" if channels == 1 else "light" if size <= 64 else "imagenet"
        return VIEWS[automatic if self.views == "auto" else self.views]
