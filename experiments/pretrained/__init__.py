"""Encoders that are already trained: runs, hub models and published weights."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from eigendecay.experiments.pretrained.loading import load_encoder as load_encoder

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, submod_attrs={"loading": ["load_encoder"]}
)
