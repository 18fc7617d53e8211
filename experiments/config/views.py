"""The settings of the random views, and the named sets of them."""

import math
from dataclasses import KW_ONLY, dataclass

from eigendecay.experiments.config.validation import Validated


@dataclass(frozen=True)
class Views(Validated):
    """How a view is drawn from an image. The defaults are SimCLR's for CIFAR-10.

    A crop keeps between ``min_area`` and ``max_area`` of the image, so a ``min_area`` of 1 turns
    cropping off. It is resized to ``size`` pixels, by default the image's own.
    ``flip``, ``jitter``, ``grey`` and ``blur`` are probabilities. The rest are jitter's strengths.
    """

    min_area: float = 0.08
    flip: float = 0.5
    jitter: float = 0.8
    brightness: float = 0.4
    contrast: float = 0.4
    saturation: float = 0.4
    hue: float = 0.1
    grey: float = 0.2
    blur: float = 0.0

    _: KW_ONLY
    max_area: float = 1.0
    size: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._within(0, 1, "min_area", open_below=True)
        self._within(0, 1, "flip", "jitter", "grey", "blur")
        self._within(0, math.inf, "brightness", "contrast", "saturation")
        self._within(0, 0.5, "hue")
        self._within(self.min_area, 1, "max_area")
        self._within(1, math.inf, "size")


VIEWS = {
    "cifar": Views(),
    "light": Views(min_area=0.3),
    "imagenet": Views(brightness=0.8, contrast=0.8, saturation=0.8, hue=0.2, blur=0.5),
    "fast": Views(min_area=0.35, max_area=0.85, size=18, grey=0.1),
    "crop-flip": Views(jitter=0, grey=0),
    "mild": Views(min_area=0.6, flip=0, jitter=0, grey=0),
    "none": Views(min_area=1, flip=0, jitter=0, grey=0),
}
