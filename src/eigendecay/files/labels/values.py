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
BLANKS = ("", "#N/A")  # The second is what a spreadsheet's look-up gives a row that is not listed.
FAILED_FORMULA = re.compile(r"#(NAME\?|(REF|VALUE|NUM|NULL|DIV/0|ERROR|SPILL)!)")


def as_text(name: str, values: Array) -> Array:
    """One string a row. None and NaN are blank."""
    if values.ndim != 1 and values.shape[1:] != (1,):
        raise ValueError(f"{name!r} has shape {values.shape}, not one value a row")
    if values.dtype.kind == "S":
        values = np.strings.decode(values, "utf-8")
    cells = values.reshape(-1).tolist()
    return np.array(["" if v is None or v != v else str(v).strip() for v in cells], object)


def as_classes(text: Array, from_csv: bool) -> tuple[Array, Array]:
    """Labels, as integers if all are plainly so, and the mask of the rows that have one."""
    counts = Counter(text)
    for blank in BLANKS:
        counts.pop(blank, None)
    if failed := list(filter(FAILED_FORMULA.fullmatch, counts)):
        raise ValueError(f"the label {failed[0]!r} is a spreadsheet's error: correct its cell")
    if from_csv and "NA" in counts:
        check_not_missing(counts)
    if all(map(is_whole, counts.keys() - {"nan"})):
        numbers = {v: int(float(v)) for v in counts if v != "nan"}
        return np.array([numbers.get(v, 0) for v in text]), np.array([v in numbers for v in text])
    check_not_measured(counts)
    names = {v: unicodedata.normalize("NFC", v) for v in counts}
    labels = [names.get(v, "") for v in text]
    check_spelling(Counter(labels))
    return (y := np.array(labels)), y != ""


def is_whole(text: str) -> bool:
    return bool(WHOLE.fullmatch(text)) and float(text).is_integer()


def check_not_measured(counts: Counter[str]) -> None:
    if (
        all(map(FRACTION.fullmatch, counts))
        and any(len(v.partition(".")[2]) > 2 for v in counts)
        and 2 * len(counts) > counts.total()
    ):
        raise ValueError(f"the labels {some(sorted(counts), 2)} are measurements: give classes")


def check_not_missing(counts: Counter[str]) -> None:
    """R's readr writes a missing value just as it writes the text NA."""
    others = counts.keys() - {"NA"}
    if len(others) > 1 and (all(map(is_whole, others)) or 2 * counts["NA"] > counts.total()):
        raise ValueError(
            f"'NA', on {counts['NA']:,} rows, could be a class or mean no label: rename the class, "
            'or leave those cells blank (in R, save with na = "")'
        )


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
