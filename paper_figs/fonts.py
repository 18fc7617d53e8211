"""Finding fonts for text in any script."""

import unicodedata
import warnings
from contextlib import suppress
from functools import cache

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text


def families_for(text: str) -> list[str]:
    """The usual font families, then the system's for any character that those lack."""
    usual = list(mpl.rcParams["font.family"])
    if text.isascii():
        return usual
    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    printed = (char for char in text if not unicodedata.category(char).startswith("C"))
    missing = _lacking(font, frozenset(printed))
    return [*usual, *_covering(missing)] if missing else usual


def has_fallback(text: Text) -> bool:
    """Whether ``families_for`` had to add a font for ``text``."""
    return len(text.get_fontfamily()) > len(mpl.rcParams["font.family"])


def _lacking(font: FT2Font, chars: frozenset[str]) -> frozenset[str]:
    return frozenset(char for char in chars if not font.get_char_index(ord(char)))


@cache
def _covering(missing: frozenset[str]) -> tuple[str, ...]:
    """It asks the system, since matplotlib's own list omits fonts installed after its first run."""
    found = []
    for path in sorted(font_manager.findSystemFonts()):
        with suppress(OSError, RuntimeError):  # A damaged font, or one of colour bitmaps.
            left = _lacking(font := FT2Font(path), missing)
            face = font_manager.ttfFontProperty(font) if left != missing else None
            if face and "lastresort" not in face.name.lower().replace(" ", ""):
                looks = face.style != "normal", face.weight != 400, "Sans" not in face.name
                found.append((len(left), looks, path, face.name, left))
    families = []
    for *_, path, name, left in sorted(found):
        if missing - left:
            font_manager.fontManager.addfont(path)
            families.append(name)
            missing &= left
    if missing:
        shown = "".join(sorted(missing)[:10])
        warnings.warn(f"no installed font has {shown}, so the figure shows boxes", stacklevel=1)
    return tuple(families)
