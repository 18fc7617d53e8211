"""Options and printing that the commands share. Results go to stdout, the rest to stderr."""

import json
import sys
import tomllib
from collections.abc import Iterable, Sequence
from typing import Annotated

import typer

JsonFlag = Annotated[
    bool, typer.Option("--json", help="Print the result as JSON. NaN and infinity become null.")
]
Sizes = Annotated[
    str | None,
    typer.Option(metavar="LIST", help="Total numbers of labelled rows, such as 10,100."),
]
Seed = Annotated[int, typer.Option(min=0, help="Seed of every random choice.")]


def numbers(option: str, text: str | None) -> list[float]:
    """The numbers in an option's comma-separated value."""
    try:
        return [float(item) for item in text.split(",")] if text else []
    except ValueError:
        raise ValueError(f"{option} takes numbers with commas between them, got {text!r}") from None


def assignments(option: str, texts: list[str] | None) -> dict[str, object]:
    """A repeated option's ``name=value`` pairs. A value is TOML, or else a bare word."""
    found: dict[str, object] = {}
    for text in texts or ():
        name, equals, value = text.partition("=")
        if not equals:
            raise ValueError(f"{option} takes NAME=VALUE, got {text!r}")
        try:
            parsed = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            parsed = value.strip()
        found[name.strip().replace("-", "_")] = parsed
    return found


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
    console = Console(markup=False, emoji=False, highlight=False, width=10_000)
    with console.capture() as drawn:
        console.print(table)
    print(*map(str.rstrip, drawn.get().splitlines()), sep="\n")


def note(message: str) -> None:
    """Tell the user about progress or about a file that was written."""
    print(message, file=sys.stderr)
