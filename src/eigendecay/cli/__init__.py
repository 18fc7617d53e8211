"""The command line. Each command imports what it needs when it runs, which keeps start-up fast."""

import sys
import warnings
from importlib import import_module
from typing import Annotated

import typer

from eigendecay import __version__
from eigendecay.cli.output import note

COMMANDS = (
    *("demo", "spectrum", "curves", "verify", "fit", "predict", "forecast"),
    *("pretrain", "embed", "regions", "run", "figures"),
)
EXPERIMENTS_EXTRA = {
    *("filelock", "huggingface_hub", "llvmlite", "numba"),
    *("submitit", "timm", "torch", "torchvision", "transformers"),
}

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for name in COMMANDS:
    command = getattr(import_module(f"eigendecay.cli.{name}"), name)
    app.command(short_help=(command.__doc__ or "").partition("\n")[0])(command)


def print_version(asked: bool) -> None:
    if asked:
        print("eigendecay", __version__)
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=print_version, help="Print the version and exit.")
    ] = False,
) -> None:
    """Spectra, learning curves and few-label classifiers for self-supervised features."""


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


def main() -> None:
    """Run a command. A warning is one line on standard error; so is bad input, with status 1."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"warning: {message}")
            app(prog_name="eigendecay")
    except (ValueError, OSError) as error:
        sys.exit(f"error: {error}")
    except MemoryError as error:
        sys.exit(f"error: out of memory. {error}".strip())
    except ModuleNotFoundError as error:
        if error.name not in EXPERIMENTS_EXTRA:
            raise
        sys.exit(f"error: this needs {error.name}. Add the experiments extra: {install_command()}")
