"""Which labels mean "no label"."""

import numpy as np
from numpy.typing import NDArray

from eigendecay.arrays import Array

MARKERS = {
    *("nan", "null", "n/a", "#n/a", "<na>", "?", "??", "???", "tbd", "todo"),
    *("no label", "nolabel", "no labels", "not labeled", "not labelled", "to label", "unannotated"),
}
# Each of these names a class in some data sets, and marks unlabelled rows in others.
DOUBTFUL = {
    *("none", "na", "unknown", "missing", "unsorted", "unclassified", "undefined", "-", "--"),
    *("-1", "-99", "-100", "-999", "-9999"),
}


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
        y = np.array(["" if _is_null(value) else _spelling(value) for value in y], str)
    values, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    names = ["" if _is_null(value) else _spelling(value) for value in values.tolist()]
    if missing_label is None:
        marked = {name for name in names if not name or _is_marker(_folded(name))}
        _check_doubtful({n: c for n, c in zip(names, counts, strict=True) if n not in marked})
    else:
        marked = {"", *map(_spelling, np.ravel(np.array(missing_label, object)))}
    return np.array([name in marked for name in names], bool)[codes]


def _is_marker(name: str) -> bool:
    return name in MARKERS or name.startswith(("unlabeled", "unlabelled"))


def _check_doubtful(counts: dict[str, int]) -> None:
    """Such a value is a class if it has at most twice the rows of the largest other class.

    It must also fit their scale: -1 does beside 0 and 1, or beside -2, and no word beside numbers.
    """
    if counts.keys() in ({"-1", "1"}, {"-1", "+1"}):
        return
    for name in sorted(name for name in counts if _folded(name) in DOUBTFUL):
        others = {other: count for other, count in counts.items() if other != name}
        on_scale = others.keys() <= {"0", "1", "+1"} or any(other[0] == "-" for other in others)
        numbers = len(others) > 1 and all(other.lstrip("+-").isdigit() for other in others)
        stray = not (name == "-1" and on_scale) if name[1:].isdigit() else numbers
        if others and (stray or counts[name] > 2 * max(others.values())):
            raise ValueError(
                f"{counts[name]:,} of {sum(counts.values()):,} labels are {name!r}, which may mean "
                f"that the row has no label. If so, pass --missing-label={name} "
                f"(missing_label={name!r} in Python). If it is a class, pass --missing-label='' "
                "(missing_label='')"
            )


def _is_null(value: object) -> bool:
    """None, NaN, or pandas' NA, whose comparisons give NA."""
    same = value == value
    return value is None or not (isinstance(same, bool | np.bool_) and same)


def _spelling(value: object) -> str:
    """As text, with -1, -1.0 and "-1.0" alike."""
    text = (value.decode() if isinstance(value, bytes) else str(value)).strip()
    whole = text.removesuffix(".0")
    return whole if whole.lstrip("+-").isdigit() else text


def _folded(name: str) -> str:
    return name.casefold().replace("_", " ").strip()
