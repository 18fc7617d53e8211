"""What a study found, with all that is needed to repeat it."""

import json
import os
import platform
import sys
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from eigendecay.files.atomic import atomic

FORMAT_VERSION = 1
RECORDED = Path(__file__).parent / "results"


def recorded() -> dict[str, Path]:
    """The result that comes with the package, by the name of its study."""
    return {path.stem.removesuffix("-cpu"): path for path in sorted(RECORDED.glob("*-cpu.json"))}


def environment() -> dict[str, Any]:
    """The hardware, and the versions of the numerical libraries that this process has loaded."""
    loaded = [name for name in ("numpy", "scipy", "numba", "torch") if name in sys.modules]
    hardware = {"machine": platform.machine(), "cores": os.cpu_count()}
    if "torch" in loaded and (cuda := sys.modules["torch"].cuda).is_initialized():
        hardware["device"] = cuda.get_device_name()
    return {
        "versions": {"python": platform.python_version()}
        | {name: version(name) for name in ("eigendecay", *loaded)},
        "hardware": hardware,
    }


@dataclass(frozen=True)
class Result:
    """A study's measurements as plain JSON values, and the config (with seeds) that gave them.

    ``data`` holds the measurements of ``study`` at ``scale``, and ``environment`` the hardware and
    library versions.
    """

    study: str
    scale: str
    config: dict[str, Any]
    data: dict[str, Any]
    environment: dict[str, Any] = field(default_factory=environment)

    def save(self, path: str | Path) -> None:
        """Write the result as JSON, atomically."""
        with atomic(Path(path)) as scratch:
            scratch.write_text(json.dumps({"format_version": FORMAT_VERSION} | asdict(self)) + "\n")

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a result file. This needs no torch."""
        try:
            fields = json.loads(Path(path).read_bytes())
            if (found := fields.pop("format_version")) != FORMAT_VERSION:
                raise ValueError(f"its format version is {found}, not {FORMAT_VERSION}")
            return cls(**fields)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ValueError(f"{path} is not a result that this release reads: {error}") from error
