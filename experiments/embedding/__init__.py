"""Features of images or texts under a frozen encoder: in memory, or streamed to an ``.npz``."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from eigendecay.experiments.embedding.frozen import features as features
    from eigendecay.experiments.embedding.job import embed as embed

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, submod_attrs={"frozen": ["features"], "job": ["embed"]}
)
