"""The command line. Each command imports what it needs when it runs, which keeps start-up fast."""

import io
import os
import sys
import warnings
from importlib import import_module
from typing import Annotated

import typer

from eigendecay import __version__
from eigendecay.cli.failures import explain
from eigendecay.cli.output import note

COMMANDS = (
    *("demo", "spectrum", "curves", "verify", "suggest", "fit", "predict", "forecast"),
    *("pretrain", "embed", "regions", "run", "figures"),
)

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
    debug: Annotated[  # `main` takes it from the arguments, so that it may stand anywhere.
        bool,
        typer.Option("--debug", help="Show an error's traceback. It may also follow the command."),
    ] = False,
) -> None:
    """Spectra, learning curves and few-label classifiers for self-supervised features.

    Results go to standard output, as UTF-8. Progress, warnings and errors go to standard error.
    The exit status is 0 on success, 1 on failure, and 2 for an unknown or malformed option.
    """


def main() -> None:
    """Run a command. A warning is one line on standard error; so is a failure, with status 1."""
    given = sys.argv[1:]
    end = given.index("--") if "--" in given else len(given)
    sys.argv[1:] = [word for word in given[:end] if word != "--debug"] + given[end:]
    debug = "--debug" in given[:end]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"warning: {message}")
            try:
                app(prog_name="eigendecay")
            finally:
                flush_results()
    except BrokenPipeError:
        sys.exit(1)
    except Exception as error:
        if debug:
            raise
        sys.exit(f"error: {explain(error)}")


def flush_results() -> None:
    """Meet a closed pipe or a full disk now, rather than as the interpreter exits."""
    try:
        print(end="", flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise
