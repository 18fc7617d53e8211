"""From stored values to class labels."""

import re
import unicodedata
from collections import Counter

import numpy as np

from eigendecay.arrays import Array
from eigendecay.files.errors import some

# A whole number as Python, pandas (in a column with blanks) and numpy.savetxt print it.
WHOLE = re.compile(r"(0|-?[1-9]\d{0,14})(\.0)?|-?\d\.\d{18}e\+0\d")
FRACTION = re.compile(r"-?\d+(\.\d+)?(e[-+]\d+)?|nan")
SET_ASIDE = "give classes, or set these aside with --id-column"


def as_text(name: str, values: Array) -> Array:
    """One string a row. None and NaN are blank."""
    if values.ndim != 1 and values.shape[1:] != (1,):
        raise ValueError(f"{name!r} has shape {values.shape}, not one value a row: {SET_ASIDE}")
    if values.dtype.kind == "S":
        values = np.strings.decode(values, "utf-8")
    cells = values.reshape(-1).tolist()
    return np.array(["" if v is None or v != v else str(v).strip() for v in cells], object)


def as_classes(text: Array) -> tuple[Array, Array]:
    """Labels, as integers if all are plainly so, and the mask of the rows that have one."""
    distinct = set(text) - {""}
    if all(WHOLE.fullmatch(v) and float(v).is_integer() for v in distinct - {"nan"}):
        labelled = (text != "") & (text != "nan")
        return np.where(labelled, text, "0").astype(float).astype(np.int64), labelled
    if (
        all(map(FRACTION.fullmatch, distinct))
        and any(len(v.partition(".")[2]) > 2 for v in distinct)
        and 2 * len(distinct) > np.count_nonzero(text)
    ):
        raise ValueError(f"the labels {some(sorted(distinct), 2)} are measurements: {SET_ASIDE}")
    labels = [unicodedata.normalize("NFC", v) for v in text]
    check_spelling(Counter(labels))
    return np.array(labels), text != ""


def check_spelling(counts: Counter[str]) -> None:
    """Refuse one "Cat" among several "cat", which would become a class of its own."""
    usual: dict[str, str] = {}
    for label, count in counts.most_common():
        first = usual.setdefault(unicodedata.normalize("NFKC", label).casefold().rstrip("."), label)
        if first and len(label) > 1 and count == 1 < counts[first]:
            raise ValueError(
                f"one row is labelled {label!r} and {counts[first]} are {first!r}: "
                "spell them alike, or tell them further apart"
            )
