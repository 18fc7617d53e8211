"""Taking a batch of features from someone's training loop, without reading its values."""

import torch
from torch import Tensor


def checked(features: Tensor, width: int) -> Tensor:
    """``features``, if they are (rows, dim) and ``width`` wide. A ``width`` of 0 allows any."""
    if not isinstance(features, Tensor):
        raise ValueError(f"features must be a tensor, got {type(features).__name__}")
    if features.ndim != 2 or not features.shape[1]:
        raise ValueError(
            f"features must have the shape (rows, dim), got {tuple(features.shape)}:"
            " pool or flatten them"
        )
    if width and features.shape[1] != width:
        raise ValueError(f"this batch has {features.shape[1]} features, the earlier ones {width}")
    return features


def without_autocast(features: Tensor) -> torch.autocast:
    return torch.autocast("cpu" if features.is_meta else features.device.type, enabled=False)
