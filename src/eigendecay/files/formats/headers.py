"""Where a table starts among the first rows of a text file, and whether it has a header."""

from collections.abc import Callable
from itertools import pairwise
from statistics import median, mode

from eigendecay.files.columns.roles import LABEL
from eigendecay.files.formats.tables import NUMBER, PATTERNS

Rows = list[list[str]]
HeaderTest = Callable[[Rows], bool]  # Whether the first of these rows names the columns.


def first_row(rows: Rows, is_header: HeaderTest) -> int:
    """The row after any titles. They have few cells, or stand above what is plainly a header."""
    width = mode(len(row) for row in reversed(rows) if any(row))
    usual = median(sum(map(bool, row)) for row in rows if any(row))

    def is_sparse(row: list[str]) -> bool:
        return not any(row[width > 1 :]) or 2 * sum(map(bool, row)) < usual

    def is_title(row: list[str]) -> bool:
        could_be_data = len(row) == width <= 2 or any(map(NUMBER.fullmatch, row))
        return row[0].startswith("#") or (is_sparse(row) and not could_be_data)

    def starts_anew(before: int, at: int) -> bool:
        words = [cell for cell in rows[at] if LABEL.fullmatch(cell) and cell not in rows[full[0]]]
        names_labels = bool(words) and not any(map(NUMBER.match, rows[at]))
        plainly = width == 1 or not any(rows[at - 1]) or names_labels
        return plainly and not NUMBER.fullmatch(rows[before][0])

    full = [at for at, row in enumerate(rows) if len(row) == width and not is_sparse(row)]
    for at in [at for before, at in pairwise(full[:3]) if starts_anew(before, at)] + full[:1]:
        if rows[at] not in rows[:at] and is_header([rows[i] for i in full if i >= at]):
            return at
    used = [at for at, row in enumerate(rows) if any(row)]
    return next((at for at in used if at in full or not is_title(rows[at])), used[0])


def has_row_names(rows: Rows) -> bool:
    """Whether the header skips a first column of names, as in R's ``write.table``."""
    header, *rows = rows
    names = {row[0] for row in rows if row[0].isdecimal() or not NUMBER.fullmatch(row[0])}
    return (
        len(names) == len(rows) > 1
        and all(len(row) == len(header) + 1 and row[-1] for row in rows)
        and not any(map(NUMBER.fullmatch, header))
    )


def names_features(rows: Rows) -> bool:
    """The header test for features. pandas names them 0, 1, 2 unless told otherwise."""
    first, second = rows[0], rows[:2][-1]
    if not (numbers := list(filter(NUMBER.fullmatch, first))):
        return not any(PATTERNS[kind].fullmatch(c) for kind in ("list", "boolean") for c in first)
    if not all(map(str.isdecimal, numbers)) or len(set(numbers)) < len(numbers):
        return False
    ordered = sorted(map(int, numbers))
    if len(numbers) > 1 and ordered == list(range(len(numbers))):
        return True
    if not any(NUMBER.fullmatch(cell) and not cell.lstrip("-").isdecimal() for cell in second):
        return False
    if len(numbers) > 3 or ordered == list(range(1, len(numbers) + 1)):
        return ordered[0] == 1 or ordered == list(map(int, numbers))
    raise ValueError("the first row could be data or column names: add a header such as f0,f1,f2")
