"""Giving a transformers model the pixels that its image processor would.

Most processors resize, crop and scale each channel. An ``Encoder`` does that in whole batches on
the model's device, so it is used wherever it gives the processor's pixels on a few trial pictures.
Any other processor is called on each image.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import groupby, product
from typing import Any, Self

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from eigendecay.experiments.data.images import Framing, Images
from eigendecay.experiments.data.prefetch import map_ahead
from eigendecay.experiments.encoders.networks import Encoder

Inputs = dict[str, Tensor]
# The mean difference, in grey levels, up to which two resizings count as one. On noise, Pillow's
# and torch's rounding differ by under 0.3, and a shift by one pixel makes tens.
_ROUNDING = 0.5


@dataclass(frozen=True)
class ProcessorFraming(Framing):
    """Leaves whole images to ``processor``. ``size`` is only about what it makes of a square."""

    processor: Any = field(kw_only=True)

    def inputs(self, picture: Image.Image) -> Inputs:
        return _process(self.processor, picture)

    def batches(self, images: Images, batch_size: int) -> Iterator[list[Inputs]]:
        def inputs(row: int) -> Inputs:
            return self.inputs(images.picture(row, self.source_side))

        return map_ahead(inputs, images.row_batches(batch_size))


class ProcessorEncoder(Encoder):
    """An encoder that calls its processor. No gradient reaches the images through that."""

    framing: ProcessorFraming

    def __init__(self, network: nn.Module, framing: ProcessorFraming) -> None:
        super().__init__(network, framing, [0] * 3, [1] * 3)

    def forward(self, images: Tensor | list[Inputs]) -> Tensor:
        """From images in [0, 1] of any shape, or from what ``framing.batches`` gives."""
        if isinstance(images, Tensor):
            pixels = (255 * images).round().clamp(0, 255).byte().expand(-1, 3, -1, -1)
            arrays = pixels.permute(0, 2, 3, 1).numpy(force=True)
            images = [self.framing.inputs(Image.fromarray(array)) for array in arrays]
        alike = groupby(images, lambda inputs: inputs["pixel_values"].shape)
        return torch.cat([self._together(list(group)) for _, group in alike])

    def _together(self, group: list[Inputs]) -> Tensor:
        joined = {name: torch.cat([inputs[name] for inputs in group]) for name in group[0]}
        features: Tensor = self.network(**{k: v.to(self.mean.device) for k, v in joined.items()})
        return features


class _ToBGR(nn.Module):
    def forward(self, images: Tensor) -> Tensor:
        return images.flip(1)


@dataclass(frozen=True)
class _Colours:
    """The mean and deviation that a processor in fact applies, and whether it gives BGR."""

    mean: list[float]
    std: list[float]
    bgr: bool

    @classmethod
    def of(cls, processor: Any) -> Self:
        def centre(colour: str) -> Tensor:
            pixels = _process(processor, Image.new("RGB", (256, 256), colour))["pixel_values"][0]
            return pixels[:, pixels.shape[1] // 2, pixels.shape[2] // 2].double()

        black, white, red = map(centre, ("black", "white", "red"))
        bgr = bool(red[0] == black[0])
        measured = torch.stack([-black, torch.ones(3)]) / (white - black)
        mean, std = (measured.flip(1) if bgr else measured).tolist()
        # The stated values are the more exact, where they are the whole story.
        stated: list[Any] = [getattr(processor, name, None) for name in ("image_mean", "image_std")]
        if all(np.shape(s) == (3,) for s in stated) and np.allclose(stated, [mean, std], atol=1e-5):
            mean, std = map(list, stated)
        return cls(mean, std, bgr)

    def undo(self, pixels: Tensor) -> Tensor:
        """From the processor's output for one image to RGB levels up to 255, with channels last."""
        rgb = (pixels.flip(0) if self.bgr else pixels).permute(1, 2, 0)
        return 255 * (rgb * torch.tensor(self.std) + torch.tensor(self.mean))


def with_processor(network: nn.Module, processor: Any, size: int | None) -> Encoder:
    """``network``, which takes what ``processor`` gives, as an encoder of images.

    With another ``size`` than its own, the processor's recipe is scaled to that.
    """
    if size and hasattr(processor, "max_num_patches"):  # NaFlex keeps the area, not the sides.
        if size != round(processor.max_num_patches**0.5 * processor.patch_size):
            processor.max_num_patches = max(size // processor.patch_size, 1) ** 2
        size = None
    square = _process(processor, Image.new("RGB", (256, 256)))["pixel_values"]
    side = round((square.numel() / 3) ** 0.5)
    if square.ndim == 4 and square.shape[1] == 3:
        colours = _Colours.of(processor)
        trials = [(picture, _process(processor, picture)) for picture in _trial_pictures(side)]
        error = cache(lambda framing: _error(framing, colours, trials))
        best = min(_framings(processor, side), key=error)
        best = min(best, replace(best, by_torch=True), key=error)
        if error(best) < _ROUNDING or size not in (None, side):
            network = nn.Sequential(_ToBGR(), network) if colours.bgr else network
            return Encoder(network, replace(best, size=size or side), colours.mean, colours.std)
    elif size not in (None, side):
        raise ValueError(f"{type(processor).__name__} sets its own size: leave size out")
    return ProcessorEncoder(network, ProcessorFraming(side, processor=processor))


def _process(processor: Any, picture: Image.Image) -> Inputs:
    outputs = processor(picture.convert("RGB"), return_tensors="pt")
    if not isinstance(outputs.get("pixel_values"), Tensor):
        raise ValueError(f"{type(processor).__name__} is not supported: it gives no pixel_values")
    return {name: value for name, value in outputs.items() if isinstance(value, Tensor)}


def _trial_pictures(side: int) -> list[Image.Image]:
    """Noise that must be enlarged or reduced, in shapes whose crops round in different ways."""
    rng = np.random.default_rng(0)
    shapes = [(0.5, 0.71), (0.83, 0.6), (1.3, 1.77), (1.9, 1.4), (0.4, 1.5), (0.9, 0.97)]
    sizes = (np.multiply(shapes, side) + 4).astype(int)
    return [Image.fromarray(rng.integers(256, size=(*size, 3), dtype=np.uint8)) for size in sizes]


def _framings(processor: Any, side: int) -> Iterator[Framing]:
    """What the processor's settings may mean, the most usual reading first."""
    settings = processor.to_dict()
    sizes = settings["size"] if isinstance(settings.get("size"), dict) else {}
    stated = sizes.get("shortest_edge") or sizes.get("height") or side
    keeps = min(side / stated, 1), min(settings.get("crop_pct") or 0.875, 1)
    interpolation = Image.Resampling(settings.get("resample", 2)).name.lower()
    squashes = (False, True) if sizes.get("shortest_edge") else (True, False)
    for keep, squash, floor in product(keeps, squashes, (True, False)):
        yield Framing(side, keep, interpolation, squash, floor)


def _error(framing: Framing, colours: _Colours, trials: list[tuple[Image.Image, Inputs]]) -> float:
    """The worst mean difference from the processor's pixels, whether from a file or an array."""
    errors = []
    for picture, inputs in trials:
        if len(inputs) > 1 or inputs["pixel_values"].shape[2:] != (framing.size, framing.size):
            return math.inf
        expected = colours.undo(inputs["pixel_values"][0])
        batch = torch.from_numpy(np.array(picture)).permute(2, 0, 1)[None]
        from_array = framing.of_batch(batch)[0].permute(1, 2, 0)
        for found in (from_array, torch.tensor(framing.of_picture(picture))):
            errors.append(float((found - expected).abs().mean()))
    return max(errors)
