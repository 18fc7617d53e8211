"""Finding the encoder that a model's record names.

A record holds no path, so the cache notes where on this machine each local encoder was.
"""

import re
from contextlib import suppress
from pathlib import Path

from eigendecay.cli.destinations import cache_folder
from eigendecay.files.atomic import atomic
from eigendecay.files.encoder_record import Record, describe

HUB_NAME = re.compile(r"\w[-\w.]*(/\w[-\w.]*)?")


def remember(record: Record, encoder: str) -> None:
    with suppress(OSError, RuntimeError), atomic(_note(record)) as file:
        file.write_text(str(Path(encoder).expanduser().absolute()), "utf-8", "surrogateescape")


def locate(record: Record, model: Path) -> str:
    """Its public name, or a path: beside ``model``, where it was when last used, or here."""
    name = record["name"]
    if not record["local"] and HUB_NAME.fullmatch(name):
        return str(name)
    places = []
    with suppress(OSError, RuntimeError):
        places.append(Path(_note(record).read_text("utf-8", "surrogateescape")))
    if name == Path(name).name and name not in ("", ".."):  # A model may not point anywhere else.
        places = [model.parent / name, *places, Path(name)]
    for place in places:
        with suppress(OSError):
            if place.exists():
                return str(place.absolute())
    raise ValueError(
        f"the model needs {describe(record)}, which was not found: say where it is with --encoder"
    )


def _note(record: Record) -> Path:
    return cache_folder() / "encoders" / str(record["weights"])
