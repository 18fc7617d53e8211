"""The command line. Each command imports what it needs when it runs, which keeps start-up fast."""

import sys
import warnings
from importlib import import_module

import typer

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
    help="Spectra, learning curves and few-label classifiers for self-supervised features.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for name in COMMANDS:
    app.command()(getattr(import_module(f"eigendecay.cli.{name}"), name))


def main() -> None:
    """Run a command. A warning is one line on standard error; so is bad input, with status 1."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"warning: {message}")
            app(prog_name="eigendecay")
    except (ValueError, OSError) as error:
        sys.exit(f"error: {error}")
    except ModuleNotFoundError as error:
        if error.name not in EXPERIMENTS_EXTRA:
            raise
        sys.exit(f'error: this needs {error.name}. In a clone, run: pip install ".[experiments]"')
