"""A run's folder. Reading its settings and history loads no torch.

``checkpoint.safetensors`` holds everything, so that one atomic write keeps it all consistent: the
tensors, and a JSON description in the header. ``run.json`` is a copy of that description.
"""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

from safetensors import SafetensorError, safe_open

from eigendecay.experiments.config import Config
from eigendecay.files.atomic import atomic

if TYPE_CHECKING:
    from torch import Tensor

    from eigendecay.experiments.encoders.networks import Encoder
    from eigendecay.experiments.objectives.base import Objective

FORMAT_VERSION = 2  # Version 1 lacks some settings, whose defaults do as it did.
CHECKPOINT, DESCRIPTION = "checkpoint.safetensors", "run.json"


@dataclass
class Run:
    """``history`` has one record for each finished epoch, from epoch 0: the untrained network.

    ``inputs`` has the images' ``size``, ``mean``, ``std``, ``count`` and ``fingerprint``.
    """

    folder: Path
    config: Config
    inputs: dict[str, Any]
    environment: dict[str, Any]
    step: int = 0
    seconds: float = 0.0
    history: list[dict[str, Any]] = field(default_factory=list)

    @property
    def finished(self) -> bool:
        return len(self.history) > self.config.epochs

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        path = Path(folder) / CHECKPOINT
        if not path.is_file():
            raise ValueError(f"{folder} is not a run: it has no {CHECKPOINT}")
        try:
            with safe_open(path, "numpy") as file:
                fields = json.loads(file.metadata()["eigendecay"])
            if (found := fields.pop("format_version")) not in (1, FORMAT_VERSION):
                raise ValueError(f"its format version is {found}, not 1 or 2")
            return cls(Path(folder), Config.from_dict(fields.pop("config")), **fields)
        except (SafetensorError, ValueError, KeyError, TypeError) as error:
            raise ValueError(f"{path} is not a checkpoint this release reads: {error}") from error

    def save(self, tensors: "dict[str, Tensor]") -> None:
        from safetensors.torch import save

        fields = {"format_version": FORMAT_VERSION} | asdict(self)
        del fields["folder"]
        text = json.dumps(fields, default=lambda array: array.tolist())
        with atomic(self.folder / CHECKPOINT) as scratch:
            packed = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
            scratch.write_bytes(save(packed, {"eigendecay": text}))
        with atomic(self.folder / DESCRIPTION) as scratch:
            scratch.write_text(text + "\n")

    def tensors(self, prefix: str = "") -> "dict[str, Tensor]":
        """The stored tensors whose names start with ``prefix``, without it."""
        with safe_open(self.folder / CHECKPOINT, "pt") as file:
            names = [name for name in file.keys() if name.startswith(prefix)]  # noqa: SIM118
            return {name.removeprefix(prefix): file.get_tensor(name).clone() for name in names}

    def model(self) -> "Objective":
        """The networks as last saved (``.encoder``, ``.projector``), on the CPU, for evaluation."""
        import torch

        from eigendecay.experiments.encoders.networks import build_encoder
        from eigendecay.experiments.encoders.strict_loading import load_strictly
        from eigendecay.experiments.objectives import find_objective

        weights = self.tensors("model.")
        classes = len(weights["projector.0.weight"])  # Only a classifier asks for it.
        with torch.random.fork_rng(devices=[]):
            encoder = build_encoder(self.config, *(self.inputs[k] for k in ("size", "mean", "std")))
            model = find_objective(self.config.method)(encoder, self.config, classes)
        load_strictly(model, weights, self.folder / CHECKPOINT)
        return model.eval()

    def encoder(self) -> "Encoder":
        """The encoder as last saved, with its normalisation, on the CPU in evaluation mode."""
        return cast("Encoder", self.model().encoder)
