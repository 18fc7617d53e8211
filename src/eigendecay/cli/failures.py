"""The one line that says why a command failed."""

import dis
import inspect
import re
import sys

from eigendecay.files.errors import naming

EXPERIMENTS_EXTRA = {
    *("huggingface_hub", "numba", "sentence_transformers"),
    *("submitit", "timm", "torch", "torchvision", "transformers"),
}
# torch reports a failed allocation as a RuntimeError, in words that depend on the device.
NO_MEMORY = re.compile(r"out of memory|DefaultCPUAllocator|bad_alloc|ALLOC_FAILED")
REQUEST = re.compile(r"tried to allocate [\d.]+ \w+", re.IGNORECASE)


def explain(error: Exception) -> str:
    """Whose fault ``error`` is, and what to do about it."""
    if shortage := memory_shortage(error):
        return shortage
    if isinstance(error, ModuleNotFoundError) and error.name in EXPERIMENTS_EXTRA:
        return f"this needs {error.name}. Add the experiments extra: {install_command()}"
    message = " ".join(str(error).splitlines())
    if isinstance(error, OSError) or is_refusal(error):
        return message
    return (
        f"unexpected {type(error).__name__}: {message[:300].rstrip('.')}. This is probably a bug in"
        " eigendecay: run again with --debug for the traceback"
    )


def memory_shortage(error: BaseException | None) -> str | None:
    """The line for a failed allocation, even one that a reader took for a damaged file."""
    if error is None:
        return None
    if isinstance(error, MemoryError):
        return f"out of memory. {error}".strip()
    if isinstance(error, RuntimeError) and (
        type(error).__name__ == "OutOfMemoryError" or NO_MEMORY.search(str(error))
    ):
        asked = f" (torch {found[0]})" if (found := REQUEST.search(str(error))) else ""
        return f"out of memory{asked}. With images, try a smaller --batch-size or --size"
    return memory_shortage(error.__cause__)


def is_refusal(error: BaseException | None) -> bool:
    """Whether a ``raise`` statement of ours made ``error``, rather than a library or a bad step."""
    if not isinstance(error, ValueError | FloatingPointError) or not (last := error.__traceback__):
        return False
    while last.tb_next:
        last = last.tb_next
    code, module = last.tb_frame.f_code, last.tb_frame.f_globals.get("__name__", "")
    if code is inspect.unwrap(naming).__code__:  # It only adds the file's name.
        return is_refusal(error.__cause__)
    raised = dis.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    return raised and module.startswith("eigendecay.")


def install_command() -> str:
    """What adds the extra to this environment, whether eigendecay came from a clone, wheel or URL.

    It names the libraries, since an index may hold another package under our name.
    """
    from importlib.metadata import distribution

    package = distribution("eigendecay")
    pairs = (line.partition(";") for line in package.requires or ())
    libraries = " ".join(f'"{name.strip()}"' for name, _, when in pairs if "experiments" in when)
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    if (package.read_text("INSTALLER") or "").strip() == "uv":  # Its environments have no pip.
        return f"uv pip install --python {python} {libraries}"
    return f"{python} -m pip install {libraries}"
