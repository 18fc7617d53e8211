"""Options and printing that the commands share. Results go to stdout, the rest to stderr."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Annotated

import typer

JsonFlag = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, typer.Option(min=0, help="Seed of every random choice.")]


def print_json(result: object) -> None:
    """Print ``result``, which may hold numpy arrays. NaN and infinity become null."""
    text = json.dumps(result, default=lambda array: array.tolist())
    print(json.dumps(json.loads(text, parse_constant=lambda _: None), indent=1))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns. Cells are plain text, never markup, and are never cut short."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(*header, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*map(str, row))
    Console(markup=False, emoji=False, highlight=False, width=10_000).print(table)


def note(message: str) -> None:
    """Tell the user about progress or about a file that was written."""
    print(message, file=sys.stderr)
