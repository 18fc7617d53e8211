"""Telling a figure file that we wrote, and nobody has edited, from any other.

Where its metadata names the program that made it, the file carries a digest of itself.
"""

import hashlib
import re
import struct
import zlib
from pathlib import Path

BLANK = b"0" * 32
PNG = b"\x89PNG"
SEAL = re.compile(rb"eigendecay figure ([0-9a-f]{32})")

# Version 0.1 sealed nothing. Its commands' figures are known by their names and sizes in pixels.
UNSEALED_SIZES = {
    r"curves": {(1665, 540), (1110, 540)},
    r"spectrum": {(1260, 555)},
    r"forecast": {(840, 585)},
    r".*-selection": {(1380, 555)},
    r"regions": {(1560, 1125)},
}
AT_150_DPI = b"pHYs" + struct.pack(">II", 5906, 5906)


def blank_metadata(suffix: str) -> dict[str, str]:
    """What to pass to ``savefig``, so that ``sealed`` has a place for the digest."""
    return {"Software" if suffix == "png" else "Creator": f"eigendecay figure {BLANK.decode()}"}


def sealed(content: bytes) -> bytes:
    """A file saved with ``blank_metadata``, with the blank filled in."""
    return _swap(content, BLANK, _digest(content))


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest()[: len(BLANK)].encode()


def _swap(content: bytes, old: bytes, new: bytes) -> bytes:
    def field(digest: bytes) -> bytes:
        text = b"eigendecay figure " + digest
        checksum = zlib.crc32(b"tEXtSoftware\0" + text).to_bytes(4)
        return text + checksum if content.startswith(PNG) else text

    return content.replace(field(old), field(new), 1)


def is_unedited(path: Path) -> bool:
    """Whether ``path`` is a figure exactly as eigendecay wrote it."""
    content = path.read_bytes()
    if found := SEAL.search(content):
        return _digest(_swap(content, found[1], BLANK)) == found[1]
    return _is_from_before_seals(path.stem, content)


def _is_from_before_seals(name: str, content: bytes) -> bool:
    """A study's figure has no fixed size, but has a rare name and our settings of matplotlib."""
    sizes = next((s for pattern, s in UNSEALED_SIZES.items() if re.fullmatch(pattern, name)), None)
    if content.startswith(PNG) and b"Software\0Matplotlib" in content and AT_150_DPI in content:
        return sizes is None or struct.unpack(">II", content[16:24]) in sizes
    is_untouched_pdf = content.count(b"%%EOF") == 1 and b"/Producer (Matplotlib" in content
    return sizes is None and is_untouched_pdf and b"/CIDFontType2" in content
