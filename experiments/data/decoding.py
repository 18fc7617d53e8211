"""From an image file to the picture that a viewer shows."""

import re
import struct
import threading
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageFile

from eigendecay.arrays import Array
from eigendecay.experiments.data.image_files import image_paths

FULL_RANGE = 65535
_WHITES = (255, 4095, FULL_RANGE)
_UNREADABLE = (OSError, ValueError, SyntaxError, Image.DecompressionBombError)
_ONE_SEARCH_AT_A_TIME = threading.Lock()
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class WhiteLevel:
    """The value that stands for white in all the 16-bit files under a folder.

    Cameras and scanners store 8 or 12 bits in such files without saying so. The level is the
    first of 255, 4,095 and 65,535 that no pixel in the folder exceeds.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._level: int | None = None

    def of(self, path: Path) -> int:
        """The level for one file, which is the full range unless it is a 16-bit one."""
        return self.given(peak_of(path))

    def given(self, peak: int) -> int:
        """The level for a file that peaks at ``peak``. Only a dim one sets off a search."""
        if not 0 < peak <= _WHITES[-2]:
            return FULL_RANGE
        with _ONE_SEARCH_AT_A_TIME:
            self._level = self._level or self._search()
        return next(white for white in _WHITES if white >= max(self._level, peak))

    def _search(self) -> int:
        peak = 0
        for path in image_paths(self.folder):
            if (peak := max(peak, peak_of(path))) > _WHITES[-2]:
                return FULL_RANGE
        level = next(white for white in _WHITES if white >= peak)
        warnings.warn(
            f"{self.folder}: its 16-bit images peak at {peak}, so {level} is read as white",
            stacklevel=1,
        )
        return level


def open_picture(path: Path, side: int, white: WhiteLevel) -> Image.Image:
    """An image file as a viewer shows it: upright, in 8-bit RGB, on white where transparent.

    A large JPEG is decoded at a fraction of its size, but with sides of at least ``side``.
    """
    try:
        with Image.open(path) as file:
            file.draft(None, (side, side))
            picture = on_white(_eight_bits(file, path, white))
            turn = _turn(file)
            return picture if turn is None else picture.transpose(turn)
    except _UNREADABLE as error:
        raise ValueError(f"cannot read the image {path}: {error}") from error


def on_white(picture: Image.Image) -> Image.Image:
    """In RGB, with white behind whatever is transparent."""
    if picture.has_transparency_data:
        paper = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(paper, picture.convert("RGBA"))
    return picture.convert("RGB")


def _turn(file: Image.Image) -> Image.Transpose | None:
    """What the EXIF orientation asks for, even if it is stored as text or bytes.

    Pillow's ``exif_transpose`` also writes all the tags back, which fails on any mistyped one.
    """
    with suppress(ValueError, TypeError, SyntaxError, struct.error):
        value = file.getexif().get(ExifTags.Base.Orientation, 1)
        return _UPRIGHT.get(int(value[0] if isinstance(value, bytes) else value))
    return None


def _eight_bits(file: ImageFile.ImageFile, path: Path, white: WhiteLevel) -> Image.Image:
    if file.mode == "F":
        return _scaled(_checked(file, 1), 1)
    if (values := _sixteen_bits(file, path)) is None:
        file.load()
        return file
    level = white.given(_brightest(values))
    if file.mode != "RGBA":
        return _scaled(values, level)
    opaque = level if values[..., 3].max() <= level else FULL_RANGE
    return _scaled(values, np.array([level, level, level, opaque]))


def _scaled(values: Array, white: int | Array) -> Image.Image:
    return Image.fromarray(np.rint(values * (255 / white)).astype(np.uint8))


def _brightest(values: Array) -> int:
    return int(np.atleast_3d(values)[..., :3].max())


def _sixteen_bits(file: ImageFile.ImageFile, path: Path) -> Array | None:
    """The values of a file that has not been loaded yet, if they have 16 bits."""
    if file.mode == "I" or file.mode.startswith("I;16"):
        return _checked(file, FULL_RANGE)
    if not any(re.search("RGBA?;16", str(arguments)) for *_, arguments in file.tile):
        return None
    # Pillow keeps the high byte of a colour. With the byte order reversed it keeps the low one.
    with Image.open(path) as again:
        again.tile = [tile._replace(args=_reversed(tile.args)) for tile in again.tile]
        values: Array = np.asarray(file, np.uint16) << 8 | np.asarray(again)
    return values


def _reversed(args: str | tuple[object, ...] | None) -> str | tuple[object, ...]:
    if isinstance(args, tuple):
        return _reversed(str(args[0])), *args[1:]
    return str(args)[:-1] + ("L" if str(args).endswith("B") else "B")


def _checked(file: Image.Image, top: int) -> Array:
    values = np.asarray(file)
    if not 0 <= values.min() <= values.max() <= top:
        raise ValueError(f"its values are not between 0 and {top}")
    return values


def peak_of(path: Path) -> int:
    """A 16-bit file's largest value, or else 0. A damaged file is named when its turn comes."""
    with suppress(*_UNREADABLE), Image.open(path) as file:
        if (values := _sixteen_bits(file, path)) is not None:
            return _brightest(values)
    return 0
