"""Which labels mean "no label"."""

import re
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from eigendecay.arrays import Array

MARKERS = {
    *("nan", "null", "n/a", "n.a.", "#n/a", "<na>", "\\n", "?", "??", "???", "tbd", "todo"),
    *("no label", "nolabel", "no labels", "not labeled", "not labelled", "to label", "unannotated"),
}
# Each of these names a class in some data sets, and marks unlabelled rows in others.
DOUBTFUL = {
    *("none", "na", "unknown", "missing", "unsorted", "unclassified", "undefined", "-", "--"),
    *("-1", "-99", "-100", "-999", "-9999"),
}
# So do these, but they mark rows so seldom that they are doubted only where they fill most rows.
RARE = {
    *("nil", "nat", "blank", "pending", "unassigned", ".", "\N{EN DASH}", "\N{EM DASH}"),
    *("-2", "-9", "-128", "99", "255", "999", "9999", "65535"),
}
# A number that became a float, as pandas (in a column with blanks) and numpy.savetxt print it.
FLOAT = re.compile(r"[-+]?\d+\.0+|-?\d\.\d{18}e\+[01]\d")


def is_missing(y: Array, missing_label: object = None) -> NDArray[np.bool_]:
    """True for each entry of ``y`` that is no label. Blanks, None and NaN never are labels.

    ``missing_label`` is the value, or the list of values, that also marks unlabelled rows; ``""``
    says that there is none. By default those are the ``MARKERS``, and a ``DOUBTFUL`` value that
    does not look like one more class is an error.

    >>> is_missing(np.array(["cat", "N/A", "dog"])).tolist()
    [False, True, False]
    >>> is_missing(np.array([-1, -1, -1, 0, 1]), missing_label=-1).tolist()
    [True, True, True, False, False]
    """
    if y.dtype == object:
        y = np.array(list(map(_spelling, y)), str)
    values, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    names = list(map(_spelling, values.tolist()))
    if missing_label is None:
        marked = {name for name in names if not name or _is_marker(name)}
        _check_doubtful({n: c for n, c in zip(names, counts, strict=True) if n not in marked})
    else:
        marked = {"", *map(_spelling, np.ravel(np.array(missing_label, object)))}
    return np.array([name in marked for name in names], bool)[codes]


def _is_marker(name: str) -> bool:
    word = _folded(name)
    return (
        word in MARKERS or name.lower() in MARKERS or word.startswith(("unlabeled", "unlabelled"))
    )


def _check_doubtful(counts: dict[str, int]) -> None:
    """Such a value is a class if it has at most twice the rows of the largest other class.

    It must also fit their scale: -1 does beside 0 and 1, or beside -2, and no word beside numbers.
    Nor may such values together fill most rows, where that would leave classes to tell apart.
    """
    if counts.keys() in ({"-1", "1"}, {"-1", "+1"}):
        return
    doubted = [name for name in counts if _folded(name) in DOUBTFUL or _folded(name) in RARE]
    most = len(counts) - len(doubted) > 1 and 2 * sum(counts[n] for n in doubted) > sum(
        counts.values()
    )
    for name in sorted(doubted, key=lambda name: -counts[name]):
        others = {other: count for other, count in counts.items() if other != name}
        on_scale = others.keys() <= {"0", "1", "+1"} or any(other[0] == "-" for other in others)
        numbers = len(others) > 1 and all(other.lstrip("+-").isdigit() for other in others)
        stray = not (name == "-1" and on_scale) if name[1:].isdigit() else numbers
        odd = others and (stray or counts[name] > 2 * max(others.values()))
        if most or (odd and _folded(name) in DOUBTFUL):
            raise ValueError(
                f"{counts[name]:,} of {sum(counts.values()):,} labels are {name!r}, which may mean "
                f"that the row has no label. If so, pass --missing-label={name} "
                f"(missing_label={name!r} in Python). If it is a class, pass --missing-label='' "
                "(missing_label='')"
            )


def without_point(text: str) -> str:
    """1048 for 1048.0, and any other text as it is."""
    whole = text[-1:].isdigit() and FLOAT.fullmatch(text) and float(text).is_integer()
    return str(int(Decimal(text))) if whole else text


def _spelling(value: object) -> str:
    """As text. None, NaN and pandas' NA, whose comparisons give NA, are blank."""
    if value is None or not (isinstance(same := value == value, bool | np.bool_) and same):
        return ""
    return without_point((value.decode() if isinstance(value, bytes) else str(value)).strip())


def _folded(name: str) -> str:
    """What ``No_label``, ``no-label`` and ``(no label)`` share."""
    return re.sub(r"_|\b-\b", " ", name.casefold()).strip(" ()[]<>")
