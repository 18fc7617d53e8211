"""The record of how features were made, which ``embed`` keeps in the comment of its ``.npz``.

A model carries the record to other machines, so it holds no path, and its reader trusts none of it.
"""

import json
import re
import zipfile
from pathlib import Path
from typing import Any

from eigendecay.files.errors import parsing

FORMAT_VERSION = 2
Record = dict[str, Any]
_FIELDS = {
    **{"items": str, "name": str, "local": bool},
    **{"weights": str, "preprocessing": dict, "precision": str, "column": str},
}
_LIMITS = {"size": 2**13, "white": 2**16}


def read_stamp(path: Path) -> dict[str, Any]:
    """The JSON in the zip comment, or nothing if ``embed`` did not write the file."""
    try:
        with zipfile.ZipFile(path) as archive:
            stamp = json.loads(archive.comment)
    except (zipfile.BadZipFile, ValueError):
        return {}
    return stamp if isinstance(stamp, dict) and {"format_version", "job"} <= stamp.keys() else {}


def read_record(path: Path) -> Record | None:
    """The record in a file of embeddings. Version 1 and other programs' files have none."""
    stamp = read_stamp(path) if path.suffix.lower() == ".npz" else {}
    if (version := stamp.get("format_version", 1)) not in range(1, FORMAT_VERSION + 1):
        raise ValueError(
            f"its format is version {version!r}, and this release reads up to {FORMAT_VERSION}: "
            "upgrade eigendecay"
        )
    return checked(stamp.get("encoder"))


def checked(record: object) -> Record | None:
    """``record`` if it is whole. A user's own note, which has no ``weights``, counts as none."""
    if not (isinstance(record, dict) and "weights" in record):
        return None
    with parsing("an encoder's record"):
        for key, kind in _FIELDS.items():
            if not isinstance(({"column": ""} | record)[key], kind):
                raise TypeError(f"{key} is {record[key]!r}")
        if record["items"] not in ("images", "texts"):
            raise ValueError(f"items is {record['items']!r}")
        if not re.fullmatch("[0-9a-f]{64}", record["weights"]):
            raise ValueError("weights is no SHA-256 digest")
        for key, most in _LIMITS.items() if record["items"] == "images" else ():
            value = ({"white": 1} | record["preprocessing"])[key]
            if type(value) is not int or not 0 < value <= most:
                raise ValueError(f"{key} is {value!r}")
    return record


def describe(record: Record) -> str:
    name = repr(record["name"][:100]) if record["name"] else "an unnamed encoder"
    return f"{name} (weights {record['weights'][:8]})"


def mismatch(found: Record | None, expected: Record | None) -> tuple[str, str] | None:
    """Words for each, if their features differ. Names, places and precision do not count."""
    if found is None or expected is None:
        return None
    if found["weights"] != expected["weights"]:
        return describe(found), describe(expected)
    one, other = found["preprocessing"], expected["preprocessing"]
    keys = [key for key in one | other if one.get(key) != other.get(key)]
    # Only 16-bit images have a white level.
    if not (keys := [key for key in keys if key != "white" or (key in one and key in other)]):
        return None

    def with_settings(record: Record) -> str:
        settings = {key: record["preprocessing"].get(key) for key in keys}
        return f"{describe(record)} with {json.dumps(settings)[1:-1][:200]}"

    return with_settings(found), with_settings(expected)
