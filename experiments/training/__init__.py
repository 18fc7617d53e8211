"""Pretraining: the loop, one step of it, its batches and their random views."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from eigendecay.experiments.training.entry import pretrain as pretrain

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs={"entry": ["pretrain"]})
