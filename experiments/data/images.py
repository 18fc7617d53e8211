"""A set of images with perhaps their labels, held as one array or as files."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import interpolate

from eigendecay.arrays import Array
from eigendecay.experiments.data.decoding import FULL_RANGE, WhiteLevel, open_picture
from eigendecay.experiments.data.prefetch import map_ahead, read_ahead
from eigendecay.experiments.runtime.hardware import send

CPU = torch.device("cpu")


@dataclass(frozen=True)
class Framing:
    """Resize the shorter side to ``size / keep``, then cut out the central ``size`` x ``size``.

    With ``squash`` both sides are resized to that, whatever it does to the shape. A cut that falls
    between pixels is rounded, as by torchvision, or with ``floor`` moved back, as by transformers.
    Files are resized by Pillow, or ``by_torch`` as arrays are. The two differ only in rounding.
    """

    size: int
    keep: float = 1.0
    interpolation: str = "bilinear"
    squash: bool = False
    floor: bool = False
    by_torch: bool = field(default=False, kw_only=True, repr=False)

    @property
    def source_side(self) -> int:
        """A picture's detail beyond this side makes next to no difference to the result."""
        return round(3 * self.size / self.keep)

    def layout(self, height: int, width: int) -> tuple[int, int, int, int]:
        """The resized height and width, and the top and left of the cut."""
        side, short = int(self.size / self.keep + 1e-6), min(height, width)
        height, width = (side if self.squash else side * n // short for n in (height, width))
        whole = int if self.floor else round
        return height, width, whole((height - self.size) / 2), whole((width - self.size) / 2)

    def of_picture(self, picture: Image.Image) -> Array:
        """One picture's uint8 pixels, with channels last."""
        if self.by_torch:
            batch = torch.from_numpy(np.array(picture))[None].permute(0, 3, 1, 2)
            return self.of_batch(batch)[0].permute(1, 2, 0).numpy()
        height, width, top, left = self.layout(picture.height, picture.width)
        resized = picture.resize((width, height), Image.Resampling[self.interpolation.upper()])
        return np.asarray(resized)[top : top + self.size, left : left + self.size]

    def of_batch(self, images: Tensor) -> Tensor:
        """The same for a uint8 batch (n, channels, height, width), on its own device."""
        height, width, top, left = self.layout(*images.shape[2:])
        if (height, width) != images.shape[2:]:
            source = images if images.is_cpu else images.float()  # Only the CPU resizes bytes.
            mode = "bilinear" if self.interpolation == "bilinear" else "bicubic"
            images = interpolate(source, (height, width), mode=mode, antialias=True)
            images = images if images.is_cpu else images.round().clamp(0, 255).byte()
        return images[..., top : top + self.size, left : left + self.size]


@dataclass(frozen=True, eq=False)
class Images:
    """Images with perhaps their labels, as ``load_images`` and ``from_arrays`` give them.

    ``items`` are uint8 pixels (n, height, width, 1 or 3), or names of files in ``folder``.
    ``labels`` are as the user gave them, so some may mean "no label", such as ``unlabeled`` or NaN.
    ``white`` scales 16-bit files, and is shared by the splits of a folder.
    """

    items: Array
    labels: Array | None = None
    folder: Path | None = None
    white: WhiteLevel | None = None

    def __post_init__(self) -> None:
        if self.folder and not self.white:
            object.__setattr__(self, "white", WhiteLevel(self.folder))

    def __len__(self) -> int:
        return len(self.items)

    @property
    def channels(self) -> int:
        """1 or 3. Files are always read as RGB."""
        return 3 if self.folder else int(self.items.shape[-1])

    def take(self, rows: Array | slice) -> Self:
        """Those images, with their labels."""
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
        """The images at ``sample_rows(count)``."""
        return self if count is None or count >= len(self) else self.take(self.sample_rows(count))

    def picture(self, row: int, side: int) -> Image.Image:
        """One whole image. A large JPEG may be reduced, to sides of at least ``side``."""
        if self.folder and self.white:
            return open_picture(self.folder / self.items[row], side, self.white)
        pixels = self.items[row]
        return Image.fromarray(pixels if self.channels == 3 else pixels[..., 0])

    def row_batches(self, batch_size: int) -> Iterator[range]:
        """All the row numbers in order, ``batch_size`` at a time."""
        rows = range(len(self))
        return (rows[start : start + batch_size] for start in rows[::batch_size])

    def batches(
        self, framing: Framing, batch_size: int, device: torch.device = CPU
    ) -> Iterator[Tensor]:
        """All the images in order, as uint8 batches (n, channels, size, size)."""
        rows, side = self.row_batches(batch_size), framing.source_side
        if self.folder:
            for batch in read_ahead(lambda row: framing.of_picture(self.picture(row, side)), rows):
                yield send(batch, device)
        else:
            for some_rows in rows:
                batch = torch.from_numpy(np.array(self.items[some_rows.start : some_rows.stop]))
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
        """A quick digest, which names cached work. ``checksum`` is the thorough one.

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
        digest.update(self._interpretation())
        return digest.hexdigest()[:16]

    def checksum(self) -> str:
        """A digest of every image's bytes and label, in order. Names and times do not count."""
        if (folder := self.folder) is None:
            return self.fingerprint()

        def of_file(row: int) -> bytes:
            with (folder / self.items[row]).open("rb") as file:
                return hashlib.file_digest(file, "sha256").digest()

        digest = hashlib.sha256(self._interpretation())
        for batch in map_ahead(of_file, self.row_batches(256)):
            digest.update(b"".join(batch))
        return digest.hexdigest()[:16]

    def digests(self) -> dict[str, str]:
        """What a run stores to know its images again."""
        return {"fingerprint": self.fingerprint(), "checksum": self.checksum()}

    def have(self, digests: Mapping[str, object]) -> bool:
        """Whether ``digests`` are of these images. Early runs stored only a fingerprint."""
        if "checksum" in digests:
            return digests["checksum"] == self.checksum()
        return digests["fingerprint"] == self.fingerprint()

    def _interpretation(self) -> bytes:
        """What counts beside the images' bytes: the labels, and any reduced white level."""
        text = "" if self.labels is None else repr(self.labels.tolist())
        if self.folder and self.white:
            levels = (self.white.of(self.folder / name) for name in self.sample(8).items)
            level = min(levels, default=FULL_RANGE)
            text += f"white {level}" if level < FULL_RANGE else ""
        return text.encode()
