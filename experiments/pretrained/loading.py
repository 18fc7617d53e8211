"""Any trained encoder, from its name or its path."""

import json
import warnings
from dataclasses import replace
from pathlib import Path

from eigendecay.experiments.encoders.networks import Encoder
from eigendecay.experiments.pretrained.checkpoint_layouts import from_checkpoint
from eigendecay.experiments.pretrained.hugging_face import from_transformers
from eigendecay.experiments.pretrained.paper_checkpoints import PAPER_CHECKPOINTS, paper_checkpoint
from eigendecay.experiments.pretrained.timm_models import from_timm
from eigendecay.experiments.runs import CHECKPOINT, Run


def load_encoder(source: str | Path, size: int | None = None) -> Encoder:
    """An encoder with its preprocessing, on the CPU in evaluation mode.

    ``source`` is a run's folder, a checkpoint file that holds a ResNet, a timm name, a Hugging Face
    name or folder, or one of the paper's ``barlow-resnet50``, ``simclr-resnet50``,
    ``swav-resnet50`` and ``mocov3-vit-b16``. ``size`` replaces the side of the images that it was
    made for. A missing or misshapen tensor is a ``ValueError``, and no code in a file is run.
    """
    if size is not None and size < 1:
        raise ValueError(f"size must be at least 1, got {size}")
    return _load(str(source), Path(source).expanduser(), size).eval()


def _load(name: str, path: Path, size: int | None) -> Encoder:
    if name in PAPER_CHECKPOINTS:
        return from_checkpoint(paper_checkpoint(name), size)
    if (path / "config.json").is_file() and not (path / CHECKPOINT).exists():
        return _from_repository(str(path), "local-dir", path / "config.json", size)
    if path.is_dir() or path.name == CHECKPOINT:
        return _from_run(Run.load(path if path.is_dir() else path.parent), size)
    if path.is_file():
        return from_checkpoint(path, size)
    choices = f"a run, a checkpoint file, {', '.join(PAPER_CHECKPOINTS)}"
    unknown = f"the encoder {name} is not {choices}, or a timm or Hugging Face model"
    if len(path.parts) == 1:
        import timm

        if not timm.is_model(name):
            raise ValueError(unknown)
        return from_timm(name, size)

    from huggingface_hub import hf_hub_download

    try:
        description = hf_hub_download(name, "config.json")
    except (OSError, ValueError) as error:
        raise ValueError(
            f"{unknown} within reach. Offline, give the path of a downloaded model's folder"
        ) from error
    return _from_repository(name, "hf-hub", Path(description), size)


def _from_repository(name: str, timm_scheme: str, description: Path, size: int | None) -> Encoder:
    if "architecture" in json.loads(description.read_bytes()):
        return from_timm(f"{timm_scheme}:{name}", size)
    return from_transformers(name, size)


def _from_run(run: Run, size: int | None) -> Encoder:
    if not run.finished:
        warnings.warn(
            f"{run.folder} has had only {len(run.history) - 1} of its {run.config.epochs} epochs",
            stacklevel=4,
        )
    encoder = run.encoder()
    if size not in (None, encoder.framing.size) and run.config.encoder == "mlp":
        raise ValueError(f"the MLP in {run.folder} works only at size {encoder.framing.size}")
    encoder.framing = replace(encoder.framing, size=size or encoder.framing.size)
    encoder.feature_count()  # A transformer refuses any size but its own.
    return encoder
