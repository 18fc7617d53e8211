"""A run's folder. Reading its settings and history loads no torch.

``checkpoint.safetensors`` holds everything, so that one atomic write keeps it all consistent: the
tensors, and a JSON description in the header. ``run.json`` is a copy of that description.
"""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from safetensors import SafetensorError, safe_open

from eigendecay.experiments.config import Config
from eigendecay.files.atomic import atomic

if TYPE_CHECKING:
    from torch import Tensor, nn

    from eigendecay.experiments.encoders.networks import Encoder
    from eigendecay.experiments.objectives.base import Objective

FORMAT_VERSION = 2  # Version 1 lacks some settings, whose defaults do as it did.
CHECKPOINT, DESCRIPTION = "checkpoint.safetensors", "run.json"
_STORED = ("inputs", "environment", "step", "seconds", "history")


@dataclass
class Run:
    """A training run: its settings, its history and the way to its saved networks.

    ``history`` has one record for each finished epoch, from epoch 0: the untrained network.

    ``inputs`` has the images' ``size``, ``mean``, ``std``, ``count`` and ``fingerprint``.
    """

    folder: Path
    config: Config
    inputs: dict[str, Any]
    environment: dict[str, Any]
    step: int = 0
    seconds: float = 0.0
    history: list[dict[str, Any]] = field(default_factory=list)
    network: "nn.Module | None" = field(default=None, init=False, repr=False, compare=False)
    objective: "type[Objective] | None" = field(default=None, init=False, repr=False, compare=False)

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

        fields = {"format_version": FORMAT_VERSION, "config": asdict(self.config)}
        fields |= {name: getattr(self, name) for name in _STORED}
        text = json.dumps(fields, default=lambda array: array.tolist())
        with atomic(self.folder / CHECKPOINT) as scratch:
            # Copies, since safetensors refuses tied weights.
            packed = {name: tensor.cpu().contiguous().clone() for name, tensor in tensors.items()}
            scratch.write_bytes(save(packed, {"eigendecay": text}))
        with atomic(self.folder / DESCRIPTION) as scratch:
            scratch.write_text(text + "\n")

    def tensors(self, prefix: str = "") -> "dict[str, Tensor]":
        """The stored tensors whose names start with ``prefix``, without it."""
        with safe_open(self.folder / CHECKPOINT, "pt") as file:
            names = [name for name in file.keys() if name.startswith(prefix)]  # noqa: SIM118
            return {name.removeprefix(prefix): file.get_tensor(name).clone() for name in names}

    def encoder(self, network: "nn.Module | None" = None) -> "Encoder":
        """The encoder as last saved, with its normalisation, on the CPU in evaluation mode.

        A run of your own ``network`` needs such a module again, unless ``pretrain`` has just
        returned it. The weights go into a copy. No code that the run names is ever imported.
        """
        return self._restored(lambda: self._new_encoder(network), "model.encoder.")

    def model(
        self, network: "nn.Module | None" = None, objective: "type[Objective] | None" = None
    ) -> "Objective":
        """As ``encoder``, but all the networks: ``.encoder``, ``.projector`` and any others."""
        # In format 1 only a classifier had to know the number of classes, and its weights tell.
        classes = self.inputs.get("classes") or len(self.tensors("model.projector.0.")["weight"])
        return self._restored(lambda: self.new_model(classes, network, objective), "model.")

    def new_model(
        self,
        classes: int,
        network: "nn.Module | None" = None,
        objective: "type[Objective] | None" = None,
    ) -> "Objective":
        """The run's architecture, with weights from torch's global random generator."""
        from eigendecay.experiments.objectives import find_objective

        objective = objective or self.objective or find_objective(self.config.method)
        return objective(self._new_encoder(network), self.config, classes)

    def _new_encoder(self, network: "nn.Module | None") -> "Encoder":
        from eigendecay.experiments.encoders.networks import build_encoder

        size, mean, std = (self.inputs[key] for key in ("size", "mean", "std"))
        network = self.network if network is None else network
        return build_encoder(self.config, size, mean, std, network)

    def _restored[M: "nn.Module"](self, build: Callable[[], M], prefix: str) -> M:
        import torch

        from eigendecay.experiments.encoders.strict_loading import load_strictly

        with torch.random.fork_rng(devices=[]):
            module = build()
        load_strictly(module, self.tensors(prefix), self.folder / CHECKPOINT)
        return module.eval()
