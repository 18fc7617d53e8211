"""How a failed check is told: the error, where it arose, and the case that caused it."""

import re
from collections.abc import Callable
from inspect import unwrap
from traceback import walk_tb
from typing import Any

import numpy as np

# Hypothesis's notes on its search, and on the case, which it gives with fewer digits.
OWN_NOTE = re.compile(r"Falsifying example|Failing test case|Highest target score|.*\(label=|$")


class CheckError(Exception):
    """A check came out against what the record says."""


class CaseError(CheckError):
    """A drawn ``case`` either ``refutes`` a property or crashes it."""

    def __init__(self, reason: str, case: dict[str, Any], refutes: bool) -> None:
        super().__init__(reason)
        self.case, self.refutes = case, refutes

    def in_full(self) -> str:
        """The reason, each argument, and whatever the property passed to ``hypothesis.note``."""
        notes = [note for note in getattr(self, "__notes__", []) if not OWN_NOTE.match(note)]
        arguments = (f"{name}={value!r}" for name, value in self.case.items())
        return "\n".join([str(self), *arguments, *notes])


def plain(value: Any) -> Any:
    """A drawn value as plain JSON values, with all its digits. Other objects become text."""
    if isinstance(value, np.ndarray | np.generic):
        listed = value.tolist()
        if value.dtype.kind in "biuf" and value.itemsize <= 8:
            return listed
        return str(listed) if isinstance(listed, np.generic) else plain(listed)
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, dict):
        return {str(key): plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    if isinstance(value, np.random.Generator):
        return f"default_rng({getattr(value.bit_generator.seed_seq, 'entropy', '')})"
    return value if isinstance(value, int | float | str | None) else repr(value)


def summary(error: BaseException, source: Callable[..., Any] | str | None) -> str:
    """``error``, and the last line that it passed through in a file, or in a function's file."""
    code = getattr(unwrap(source), "__code__", None) if callable(source) else None
    file = code.co_filename if code else source
    text = f"{type(error).__name__}: {str(error).strip()}".removesuffix(": ")
    steps = walk_tb(error.__traceback__)
    lines = [line for frame, line in steps if frame.f_code.co_filename == file]
    return f"{text} ({file}, line {lines[-1]})" if lines else text
