"""Predictions as a table that is safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import TextIO

import numpy as np

from eigendecay.arrays import Array
from eigendecay.files.atomic import atomic
from eigendecay.files.columns.roles import INDEX

# What a spreadsheet would evaluate. A plain negative number is left as it is.
FORMULA = re.compile(r"(?!-\d+(\.\d+)?\Z)'*[-+=@\t\r]")


def guarded(text: str) -> str:
    """``text`` behind an apostrophe, if a spreadsheet would otherwise run it as a formula."""
    return "'" + text if FORMULA.match(text) else text


def unguarded(text: str) -> str:
    """The inverse of ``guarded``, so that corrected predictions can serve as labels."""
    return text[1:] if text.startswith("'") and FORMULA.match(text[1:]) else text


def prediction_rows(
    ids: dict[str, Array],
    classes: Array,
    blocks: Iterable[Array],
    every_class: bool,
    novelty: Iterator[Array] | None = None,
    empty: Array | None = None,
) -> Iterator[list[str]]:
    """A header, then for each row its ids, the likeliest class and that class's probability.

    ``blocks`` are the probabilities of consecutive rows, and ``novelty`` their scores for the last
    column, in the same blocks. Without ids, rows are numbered from 0. Those that ``empty``
    marks get only their ids.
    """
    names = [guarded(str(label)) for label in classes]
    ours = ["prediction", "probability", *(f"p({label})" for label in classes if every_class)]
    ours += ["novelty"] if novelty else []
    theirs = ["index" if INDEX.fullmatch(name) else name for name in ids] or ["row"]
    for name in reversed(theirs):
        while name in ours:
            name = f"input_{name}"
        ours.insert(0, name)
    yield list(map(guarded, ours))
    start = 0
    for block in blocks:
        stop = start + len(block)
        cells = [map(guarded, text[start:stop]) for text in ids.values()]
        keys = zip(*cells or [map(str, range(start, stop))], strict=True)
        extras = [block] * every_class + ([next(novelty)] if novelty else [])
        shown = np.column_stack([block.max(axis=1), *extras])
        answers = zip(keys, block.argmax(axis=1), shown.tolist(), strict=True)
        for row, (key, best, values) in enumerate(answers, start):
            answer = [names[best], *(f"{value:.6g}" for value in values)]
            yield [*key, *(answer if empty is None or not empty[row] else [""] * len(answer))]
        start = stop


def write_rows(file: TextIO, rows: Iterable[list[str]], delimiter: str = ",") -> None:
    csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows(rows)


def save_rows(path: Path, rows: Iterable[list[str]], ascii_only: bool) -> None:
    """Write CSV or TSV. Excel needs a byte-order mark to show any other characters than ASCII."""
    encoding = "utf-8" if ascii_only else "utf-8-sig"
    with atomic(path) as scratch, scratch.open("w", encoding=encoding, newline="") as file:
        write_rows(file, rows, _delimiter(path))


def holds_rows(path: Path, rows: Iterable[list[str]]) -> bool:
    """Whether ``path`` has these rows and no others. It stops at the first that differs."""
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file, suppress(csv.Error):
        return all(
            a == b for a, b in zip_longest(csv.reader(file, delimiter=_delimiter(path)), rows)
        )
    return False


def _delimiter(path: Path) -> str:
    return "\t" if path.suffix.lower() == ".tsv" else ","
