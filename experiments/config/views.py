"""The settings of the random views, and the named sets of them."""

import math
from dataclasses import KW_ONLY, dataclass, replace

from eigendecay.experiments.config.validation import Validated


@dataclass(frozen=True)
class Views(Validated):
    """How a view is drawn from an image. The defaults are SimCLR's for CIFAR-10.

    A crop keeps between ``min_area`` and ``max_area`` of the image, so a ``min_area`` of 1 turns
    cropping off. It is resized to ``size`` pixels, by default the image's own.
    ``flip``, ``jitter``, ``grey`` and ``blur`` are probabilities, and ``brightness``,
    ``contrast``, ``saturation`` and ``hue`` are jitter's strengths.

    The cropped view is then warped about its centre, with black where the image ends. It turns by
    up to ``rotation`` degrees, leans by up to ``shear`` degrees, moves by up to ``shift`` of its
    side, and is scaled by 1 - ``zoom`` to 1 + ``zoom``. ``elastic`` bends it smoothly: it is the
    standard deviation of each pixel's displacement along each axis, as a share of the side.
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
    rotation: float = 0.0
    shear: float = 0.0
    shift: float = 0.0
    zoom: float = 0.0
    elastic: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._within(0, 1, "min_area", open_below=True)
        self._within(0, 1, "flip", "jitter", "grey", "blur")
        self._within(0, math.inf, "brightness", "contrast", "saturation")
        self._within(0, 0.5, "hue")
        self._within(self.min_area, 1, "max_area")
        self._within(1, math.inf, "size")
        self._within(0, 180, "rotation")
        self._within(0, 60, "shear")
        self._within(0, 0.9, "shift", "zoom", "elastic")

    @property
    def warps(self) -> bool:
        return any((self.rotation, self.shear, self.shift, self.zoom, self.elastic))


_NONE = Views(min_area=1, flip=0, jitter=0, grey=0)
VIEWS = {
    "cifar": Views(),
    "light": Views(min_area=0.3),
    "imagenet": Views(brightness=0.8, contrast=0.8, saturation=0.8, hue=0.2, blur=0.5),
    "fast": Views(min_area=0.35, max_area=0.85, size=18, grey=0.1),
    "crop-flip": Views(jitter=0, grey=0),
    "mild": Views(min_area=0.6, flip=0, jitter=0, grey=0),
    "digits": replace(_NONE, rotation=15, shear=15, shift=0.08, zoom=0.15, elastic=0.05),
    "none": _NONE,
}
