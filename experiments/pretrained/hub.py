"""Encoders from timm and Hugging Face, each with its own preprocessing."""

import inspect
import sys
from typing import Any

from PIL import Image
from torch import Tensor, nn

from eigendecay.experiments.data.images import Framing
from eigendecay.experiments.encoders.networks import Encoder
from eigendecay.files.errors import some


def from_timm(name: str, size: int | None = None) -> Encoder:
    """The pooled features before the classifier of a model that ``timm.create_model`` knows."""
    import timm

    try:
        # With num_classes=0 timm would load the weights leniently, so the head comes off after.
        network = timm.create_model(name, pretrained=True)
    except RuntimeError as error:
        raise ValueError(f"cannot load {name}: {' '.join(str(error).split())}") from error
    network.reset_classifier(0)
    recipe = timm.data.resolve_model_data_config(network)
    native = recipe["input_size"][-1]
    if size not in (None, native) and network.pretrained_cfg.get("fixed_input_size"):
        if not hasattr(network, "set_input_size"):
            raise ValueError(f"{name} works only at size {native}")
        network.set_input_size(img_size=(size, size))
    squash = recipe["crop_mode"] == "squash"
    framing = Framing(size or native, recipe["crop_pct"], recipe["interpolation"], squash)
    return Encoder(network, framing, recipe["mean"], recipe["std"])


class _Pooled(nn.Module):
    """One vector an image from a transformers model.

    That is its image embedding (CLIP), its own pooled output (DINOv2, ResNet), or else its class
    token or the mean over positions. A ViT's dense pooler is left out: few checkpoints train it.
    """

    def __init__(self, model: Any, resized: bool) -> None:
        super().__init__()
        self.model = model
        self.method = "get_image_features" if hasattr(model, "get_image_features") else "forward"
        accepted = inspect.signature(getattr(model, self.method)).parameters
        stretches = resized and "interpolate_pos_encoding" in accepted
        self.options = {"interpolate_pos_encoding": True} if stretches else {}

    def forward(self, pixels: Tensor) -> Any:
        output = getattr(self.model, self.method)(pixel_values=pixels, **self.options)
        if isinstance(output, Tensor):
            return output
        if getattr(output, "pooler_output", None) is not None:
            return output.pooler_output.flatten(1)
        hidden = output.last_hidden_state
        if hasattr(getattr(self.model, "embeddings", None), "cls_token"):
            return hidden[:, 0]
        return hidden.mean(1) if hidden.ndim == 3 else hidden.mean((2, 3))


def _framing(recipe: dict[str, Any], size: int | None) -> Framing:
    """A transformers image processor's resizing and cropping."""
    resize = recipe["size"]
    side = resize.get("shortest_edge") or resize["height"]
    native = recipe["crop_size"]["height"] if recipe.get("do_center_crop") else side
    keep, squash = min(native / side, 1), not resize.get("shortest_edge")
    if recipe.get("crop_pct"):  # ConvNeXt's rule, which ResNets share.
        keep, squash = (recipe["crop_pct"], False) if side < 384 else (1, True)
    interpolation = Image.Resampling(recipe["resample"]).name.lower()
    return Framing(size or native, keep, interpolation, squash, floor=True)


def from_transformers(name: str, size: int | None = None) -> Encoder:
    import transformers

    verbosity = transformers.logging.get_verbosity()
    bars = transformers.logging.is_progress_bar_enabled()
    transformers.logging.set_verbosity_error()
    if not sys.stderr.isatty():
        transformers.logging.disable_progress_bar()
    try:
        model, report = transformers.AutoModel.from_pretrained(
            name, output_loading_info=True, trust_remote_code=False, ignore_mismatched_sizes=True
        )
        if "pixel_values" not in inspect.signature(model.forward).parameters:
            raise ValueError(f"{name} is not an image encoder")
        processor = transformers.AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
    finally:
        transformers.logging.set_verbosity(verbosity)
        if bars:
            transformers.logging.enable_progress_bar()
    if hasattr(getattr(model, "pooler", None), "dense"):
        model.pooler = None
    if hasattr(model.config, "mask_ratio"):  # A masked autoencoder would hide patches at random.
        model.config.mask_ratio = 0.0
    unloaded = {*report["missing_keys"], *(entry[0] for entry in report["mismatched_keys"])}
    if missing := unloaded & model.state_dict().keys():
        raise ValueError(f"the weights in {name} lack the tensors {some(sorted(missing))}")
    recipe = processor.to_dict()
    scaled = recipe.get("do_normalize")
    mean, std = (recipe["image_mean"], recipe["image_std"]) if scaled else ([0] * 3, [1] * 3)
    return Encoder(_Pooled(model.float(), size is not None), _framing(recipe, size), mean, std)
