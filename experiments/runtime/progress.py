"""The progress bar of training and embedding."""

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from eigendecay.experiments.runtime.distributed import rank


def progress_bar(shown: bool) -> Progress:
    """A bar on standard error, in the first process, when that is a terminal."""
    console = Console(stderr=True, quiet=not shown or rank() > 0, markup=False, highlight=False)
    label = TextColumn("{task.description}", markup=False)
    columns = label, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    hidden = console.quiet or not (console.is_terminal or console.is_jupyter)
    return Progress(*columns, console=console, transient=True, disable=hidden, refresh_per_second=2)
