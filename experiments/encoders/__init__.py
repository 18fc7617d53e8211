"""The networks that are trained here, and the wrapper that frames any network's input."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from eigendecay.experiments.encoders.networks import Encoder as Encoder

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs={"networks": ["Encoder"]})
