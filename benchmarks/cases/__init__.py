"""What ``everything.py`` times."""

from collections.abc import Callable
from dataclasses import dataclass

OURS = "eigendecay"
CASES = []


@dataclass(frozen=True)
class Case:
    """``prepare`` takes one of ``inputs``, smallest first, and gives the calls to race by name.

    It runs in an empty folder. ``against`` is ``"peer"`` or ``"floor"``. Without
    ``threads_help``, the rivals are known to do no better on several threads than on one.
    """

    name: str
    label: str
    inputs: tuple[tuple, ...]
    prepare: Callable[..., dict[str, Callable]]
    against: str
    threads_help: bool


def case(name, against, label, *inputs, threads_help=True):
    """Decorate a ``prepare``. ``label`` is the format that describes an input."""

    def register(prepare):
        CASES.append(Case(name, label, inputs, prepare, against, threads_help))
        return prepare

    return register
