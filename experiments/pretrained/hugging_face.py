"""Encoders from Hugging Face's transformers."""

import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from eigendecay.experiments.encoders.networks import Encoder
from eigendecay.experiments.pretrained.processors import with_processor
from eigendecay.files.errors import some


class _Pooled(nn.Module):
    """One vector per image from a transformers model.

    That is its image embedding (CLIP), its own pooled output (DINOv2, ResNet), or else its class
    token or the mean over positions. A ViT's dense pooler is left out: few checkpoints train it.
    """

    def __init__(self, model: Any, resized: bool) -> None:
        super().__init__()
        self.model = model
        self.method = "get_image_features" if hasattr(model, "get_image_features") else "forward"
        self.accepted = set(inspect.signature(getattr(model, self.method)).parameters)
        stretches = resized and "interpolate_pos_encoding" in self.accepted
        self.options = {"interpolate_pos_encoding": True} if stretches else {}

    def forward(self, pixel_values: Tensor, **others: Tensor) -> Any:
        inputs = {name: value for name, value in others.items() if name in self.accepted}
        method = getattr(self.model, self.method)
        output = method(pixel_values=pixel_values, **inputs, **self.options)
        if isinstance(output, Tensor):
            return output
        for name in ("image_embeds", "pooler_output"):
            if getattr(output, name, None) is not None:
                return getattr(output, name).flatten(1)
        hidden = output.last_hidden_state
        if hasattr(getattr(self.model, "embeddings", None), "cls_token"):
            return hidden[:, 0]
        return hidden.mean(1) if hidden.ndim == 3 else hidden.mean((2, 3))


def from_transformers(name: str, size: int | None = None) -> Encoder:
    """The model in a repository or folder, behind its own image processor."""
    import transformers

    with quiet(transformers.logging):
        model = _model(transformers, name)
        processor = transformers.AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
        encoder = with_processor(_Pooled(model.float(), size is not None), processor, size)
    side = encoder.framing.size
    try:
        with torch.no_grad():
            encoder(torch.zeros(1, 3, side, side))
    except (RuntimeError, ValueError, TypeError, AttributeError) as error:
        cause = str(error).partition("\n")[0]
        raise ValueError(f"{name} cannot embed an image of size {side}: {cause}") from error
    return encoder


def _model(transformers: Any, name: str) -> Any:
    """The model without any task's head, and with none of its weights left random."""
    config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    saved_as = (config.architectures or [""])[0]
    # AutoModel would drop the projection, which is part of the embedding.
    loader = saved_as if saved_as.endswith("VisionModelWithProjection") else "AutoModel"
    model, report = getattr(transformers, loader).from_pretrained(
        name, output_loading_info=True, trust_remote_code=False, ignore_mismatched_sizes=True
    )
    if "pixel_values" not in inspect.signature(model.forward).parameters:
        raise ValueError(f"{name} is not an image encoder")
    if hasattr(getattr(model, "pooler", None), "dense"):
        model.pooler = None
    if hasattr(model.config, "mask_ratio"):  # A masked autoencoder would hide patches at random.
        model.config.mask_ratio = 0.0
    check_loaded(name, model, report)
    return model


def check_loaded(name: str, model: nn.Module, report: dict[str, Any]) -> None:
    """Refuse a model with a tensor that ``from_pretrained`` reports having left random."""
    # Some versions of transformers report a name, and others a name with two shapes.
    misshapen = [key if isinstance(key, str) else key[0] for key in report["mismatched_keys"]]
    if misshapen:
        raise ValueError(f"the weights in {name} have the wrong shape: {some(sorted(misshapen))}")
    if missing := model.state_dict().keys() & report["missing_keys"]:
        raise ValueError(f"the weights in {name} lack the tensors {some(sorted(missing))}")


@contextmanager
def quiet(logging: Any) -> Iterator[None]:
    """No report on unused heads, and no progress bars in a log file."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if not sys.stderr.isatty():
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
