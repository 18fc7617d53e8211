"""Names for the images, labels and encoders that a study uses. This module loads no torch."""

from dataclasses import dataclass, replace
from typing import Any, Self

from eigendecay.experiments.config import Config
from eigendecay.experiments.method_names import method_name


@dataclass(frozen=True)
class Source:
    """At most ``limit`` images of one split of a published set, perhaps under a ``shift``.

    With ``copies``, its features are those of that many random crops and flips of each image.
    """

    name: str
    split: str = "train"
    limit: int | None = None
    shift: str | None = None
    copies: int = 0

    def test(self, limit: int | None = None) -> "Source":
        return Source(self.name, "test", limit)


@dataclass(frozen=True)
class Labels:
    """``draws`` random sets of ``per_class`` labels per class from ``images``, or all its labels.

    ``pool`` standardises the features and fits PMP. Tuning learns from ``ratio`` labels for each
    one that it holds out.
    """

    name: str
    images: Source
    pool: Source
    per_class: int | None = None
    draws: int = 1
    ratio: int = 4


@dataclass(frozen=True)
class Trained:
    """An encoder that is trained here, once for all the studies that name it."""

    images: Source
    config: Config

    def __post_init__(self) -> None:
        if self.images != Source(self.images.name):
            raise ValueError("an encoder trains on a whole set: to use fewer, set config's limit")

    @property
    def label(self) -> str:
        return method_name(self.config.method)

    def but(self, **settings: Any) -> Self:
        """The same encoder with these settings of its config changed."""
        return replace(self, config=replace(self.config, **settings))


@dataclass(frozen=True)
class Downloaded:
    """An encoder that ``load_encoder`` knows by ``name``."""

    label: str
    name: str
    size: int | None = None


Net = Trained | Downloaded
