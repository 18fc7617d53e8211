"""A set of images with perhaps their labels, held as one array or as files."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, TypeVar

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor
from torch.nn.functional import interpolate

from eigendecay.arrays import Array
from eigendecay.experiments.runtime.hardware import send

T = TypeVar("T")
CPU = torch.device("cpu")
_AHEAD = 2


@dataclass(frozen=True)
class Framing:
    """Resize the shorter side to ``size / keep``, then cut out the central ``size`` x ``size``.

    With ``squash`` both sides are resized to that, whatever it does to the shape. A cut that falls
    between pixels is rounded, as by torchvision, or with ``floor`` moved back, as by transformers.
    """

    size: int
    keep: float = 1.0
    interpolation: str = "bilinear"
    squash: bool = False
    floor: bool = False

    def layout(self, height: int, width: int) -> tuple[int, int, int, int]:
        """The resized height and width, and the top and left of the cut."""
        side, short = int(self.size / self.keep + 1e-6), min(height, width)
        height, width = (side if self.squash else side * n // short for n in (height, width))
        whole = int if self.floor else round
        return height, width, whole((height - self.size) / 2), whole((width - self.size) / 2)

    def of_picture(self, picture: Image.Image) -> Array:
        height, width, top, left = self.layout(picture.height, picture.width)
        resized = picture.resize((width, height), Image.Resampling[self.interpolation.upper()])
        return np.asarray(resized)[top : top + self.size, left : left + self.size]

    def of_batch(self, images: Tensor) -> Tensor:
        height, width, top, left = self.layout(*images.shape[2:])
        if (height, width) != images.shape[2:]:
            source = images if images.is_cpu else images.float()  # Only the CPU resizes bytes.
            mode = "bilinear" if self.interpolation == "bilinear" else "bicubic"
            images = interpolate(source, (height, width), mode=mode, antialias=True)
            images = images if images.is_cpu else images.round().clamp(0, 255).byte()
        return images[..., top : top + self.size, left : left + self.size]


def open_picture(path: Path, side: int) -> Image.Image:
    """An image file as a viewer shows it: upright, in 8-bit RGB, on white where transparent.

    A large JPEG is decoded at a fraction of its size, but with sides of at least ``side``.
    """
    try:
        with Image.open(path) as file:
            picture: Image.Image = file
            file.draft(None, (side, side))
            file.load()
            ImageOps.exif_transpose(picture, in_place=True)
            if picture.mode in ("I", "F") or picture.mode.startswith("I;16"):
                values = np.asarray(picture)
                white = 1 if picture.mode == "F" else 65535
                if not 0 <= values.min() <= values.max() <= white:
                    raise ValueError(f"its values are not between 0 and {white}")
                if picture.mode != "F" and 0 < values.max() < 4096:
                    raise ValueError(
                        f"it is 16-bit but peaks at {values.max()}, so it would be nearly black: "
                        "scale 12-bit or 8-bit data to the full range"
                    )
                picture = Image.fromarray(np.rint(values * (255 / white)).astype(np.uint8))
            return on_white(picture)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"cannot read the image {path}: {error}") from error


def on_white(picture: Image.Image) -> Image.Image:
    if picture.has_transparency_data:
        paper = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(paper, picture.convert("RGBA"))
    return picture.convert("RGB")


def read_ahead(read: Callable[[T], Array], batches: Iterable[Iterable[T]]) -> Iterator[Tensor]:
    """Each batch's ``read(item)``, stacked with channels first. Threads work two batches ahead."""
    pool = ThreadPoolExecutor(max(torch.get_num_threads(), 4))
    pending: deque[list[Future[Array]]] = deque()

    def oldest() -> Tensor:
        return torch.from_numpy(np.stack([job.result() for job in pending.popleft()])).movedim(
            -1, -3
        )

    try:
        for batch in batches:
            pending.append([pool.submit(read, item) for item in batch])
            if len(pending) > _AHEAD:
                yield oldest()
        while pending:
            yield oldest()
    finally:
        pool.shutdown(cancel_futures=True)


@dataclass(frozen=True, eq=False)
class Images:
    """``items`` are uint8 pixels (n, height, width, 1 or 3), or names of files in ``folder``."""

    items: Array
    labels: Array | None = None
    folder: Path | None = None

    def __len__(self) -> int:
        return len(self.items)

    @property
    def channels(self) -> int:
        return 3 if self.folder else int(self.items.shape[-1])

    def take(self, rows: Array | slice) -> Self:
        labels = None if self.labels is None else self.labels[rows]
        return replace(self, items=self.items[rows], labels=labels)

    @property
    def ids(self) -> Array:
        """What tells the images apart: their files' names, or their row numbers."""
        return self.items if self.folder else np.arange(len(self))

    def sample_rows(self, count: int | None) -> Array:
        """At most ``count`` rows: random ones, but always the same, in their original order."""
        return np.sort(np.random.default_rng(0).permutation(len(self))[:count])

    def sample(self, count: int | None) -> Self:
        return self if count is None or count >= len(self) else self.take(self.sample_rows(count))

    def picture(self, row: int, side: int) -> Image.Image:
        if self.folder:
            return open_picture(self.folder / self.items[row], side)
        pixels = self.items[row]
        return Image.fromarray(pixels if self.channels == 3 else pixels[..., 0])

    def batches(
        self, framing: Framing, batch_size: int, device: torch.device = CPU
    ) -> Iterator[Tensor]:
        """All the images in order, as uint8 batches (n, channels, size, size)."""
        starts = range(0, len(self), batch_size)
        if self.folder:
            rows = (range(len(self))[start : start + batch_size] for start in starts)
            side = round(3 * framing.size / framing.keep)
            for batch in read_ahead(lambda row: framing.of_picture(self.picture(row, side)), rows):
                yield send(batch, device)
        else:
            for start in starts:
                batch = torch.from_numpy(np.array(self.items[start : start + batch_size]))
                yield framing.of_batch(send(batch, device).permute(0, 3, 1, 2))

    def framed(self, size: int) -> "Images":
        """The same images in memory, at ``size`` x ``size``."""
        if self.items.shape[1:3] == (size, size):
            return self
        pixels = np.empty((len(self), size, size, self.channels), np.uint8)
        for index, batch in enumerate(self.batches(Framing(size), 256)):
            pixels[256 * index :][:256] = batch.permute(0, 2, 3, 1).numpy()
        return Images(pixels, self.labels)

    def fingerprint(self, dated: bool = False) -> str:
        """A digest that tells these images from others.

        Files count by name and length. With ``dated`` their times count too. Otherwise, so that a
        copy is still known, a sample of their contents does.
        """
        digest = hashlib.sha256(repr(self.items.shape).encode())
        if self.folder:
            for name in self.items.tolist():
                status = (self.folder / name).stat()
                digest.update(repr((name, status.st_size, dated and status.st_mtime_ns)).encode())
            for name in () if dated else self.sample(64).items:
                digest.update((self.folder / name).read_bytes())
        else:
            digest.update(np.ascontiguousarray(self.items).data)
        if self.labels is not None:
            digest.update(repr(self.labels.tolist()).encode())
        return digest.hexdigest()[:16]
