"""Describing an encoder, so that its features can be told from any other's on any machine."""

import hashlib
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from eigendecay.experiments.data.images import Framing
from eigendecay.experiments.encoders.networks import Encoder
from eigendecay.experiments.pretrained.paper_checkpoints import PAPER_CHECKPOINTS
from eigendecay.experiments.pretrained.processors import ProcessorFraming
from eigendecay.files.encoder_record import Record

# timm resamples these for another size, with rounding that depends on the processor.
_RESAMPLED = re.compile(r"(^|\.)(pos_embed|relative_position_bias_table)$")
_PROCESSOR_SETTINGS = (
    *("size", "crop_size", "crop_pct", "resample", "max_num_patches", "rescale_factor"),
    *("image_mean", "image_std", "do_resize", "do_center_crop", "do_rescale", "do_normalize"),
)
# Shows what a tokenizer does to case, accents, spaces and other scripts.
_TRIAL_TEXT = "The Café's  2 CATS, naïve? 猫 кот"


def image_record(source: object, encoder: nn.Module, framing: Framing, precision: str) -> Record:
    """``source`` is what the user gave for ``encoder``: a name, a path or the network itself."""
    settings: dict[str, Any] = {"size": framing.size}
    colours: dict[str, Tensor] = {}
    if isinstance(framing, ProcessorFraming):
        stated = json.loads(framing.processor.to_json_string())
        settings["processor"] = {key: stated[key] for key in _PROCESSOR_SETTINGS if key in stated}
    else:
        settings |= {"keep": round(framing.keep, 6), "interpolation": framing.interpolation}
        settings |= {"squash": framing.squash, "floor": framing.floor}
    if inner := next((each for each in encoder.modules() if isinstance(each, Encoder)), None):
        colours = {"mean": inner.mean, "std": inner.std}
        settings |= {k: [float(f"{x:.6g}") for x in v.flatten()] for k, v in colours.items()}
    weights = (
        tensor
        for name, tensor in encoder.state_dict(keep_vars=True).items()
        if not (_RESAMPLED.search(name) or any(tensor is each for each in colours.values()))
    )
    return _record("images", source, weights, settings, precision)


def text_record(source: object, model: Any, precision: str) -> Record:
    """The same for a ``SentenceTransformer``."""
    tokenizer: Any = getattr(model, "tokenizer", None)
    vocabulary = tokenizer.get_vocab() if hasattr(tokenizer, "get_vocab") else {}
    words = sorted(vocabulary.items()) if isinstance(vocabulary, dict) else list(vocabulary)
    trial = model.preprocess([_TRIAL_TEXT])["input_ids"].tolist()
    settings = {
        "max_tokens": token_limit(model),
        "prompt": model.prompts.get(model.default_prompt_name) or "",
        "steps": [_step(module) for module in model],
        "features": model.truncate_dim,
        "tokenizer": hashlib.sha256(json.dumps([words, trial]).encode()).hexdigest()[:16],
    }
    return _record("texts", source, model.state_dict().values(), settings, precision)


def token_limit(model: Any) -> int | None:
    """Models without a limit state None, infinity or a huge number."""
    return int(limit) if (limit := model.max_seq_length) and limit < 2**31 else None


def _step(module: nn.Module) -> str:
    name = type(module).__name__
    if mode := getattr(module, "pooling_mode", None):
        modes = mode if isinstance(mode, str) else " ".join(mode)
        return f"{name} {modes}{'' if module.include_prompt else ' without the prompt'}"
    activation = getattr(module, "activation_function", None)
    return name if activation is None else f"{name} {type(activation).__name__}"


def _record(
    items: str, source: object, weights: Iterable[Tensor], settings: Record, precision: str
) -> Record:
    """Of a path, only the last name is kept."""
    name, local = "", True
    if isinstance(source, str | Path):
        path = Path(source).expanduser()
        local = str(source) not in PAPER_CHECKPOINTS and path.exists()
        name = Path(os.path.normpath(path.absolute())).name if local else Path(source).as_posix()
    found = {"items": items, "name": name, "local": local, "weights": _digest(weights)}
    return found | {"preprocessing": settings, "precision": precision}


def _digest(weights: Iterable[Tensor]) -> str:
    """Of the values alone, since libraries rename and reorder their tensors between versions."""
    digests = {
        hashlib.sha256(tensor.detach().cpu().float().contiguous().numpy().data).digest()
        for tensor in weights
        if isinstance(tensor, Tensor) and tensor.is_floating_point()
    }
    return hashlib.sha256(b"".join(sorted(digests))).hexdigest()
