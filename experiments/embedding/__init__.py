"""Features of images under a frozen encoder: in memory, or streamed to an ``.npz``."""

from eigendecay.experiments.embedding.frozen import features
from eigendecay.experiments.embedding.job import embed

__all__ = ["embed", "features"]
