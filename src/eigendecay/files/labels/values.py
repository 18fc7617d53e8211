"""From stored values to class labels."""

import re
import unicodedata
from collections import Counter

import numpy as np

from eigendecay.arrays import Array
from eigendecay.files.errors import some
from eigendecay.files.labels.missing import is_missing

Columns = dict[str, Array]
# A whole number as Python, pandas (in a column with blanks) and numpy.savetxt print it.
WHOLE = re.compile(r"(0|-?[1-9]\d{0,14})(\.0)?|-?\d\.\d{18}e\+0\d")
FRACTION = re.compile(r"-?\d+(\.\d+)?(e[-+]\d+)?")
NO_CLASSES = {
    r"#(NAME\?|(REF|VALUE|NUM|NULL|DIV/0|ERROR|SPILL)!)": "a spreadsheet's error: correct its cell",
    r"""(?s)(\{|\[\{?)["'].*[,:].*[]}]""": "a list or a record: give one class per row",
}


def as_text(name: str, values: Array) -> Array:
    """One string a row. None and NaN are blank."""
    if values.shape[:1] != (values.size,):
        raise ValueError(f"{name!r} has shape {values.shape}, not one value a row")
    cells = (np.strings.decode(values) if values.dtype.kind == "S" else values).ravel().tolist()
    return np.array(["" if v is None or v != v else str(v).strip() for v in cells], object)


def as_classes(text: Array, missing_label: object, as_written: bool) -> tuple[Array, Array]:
    """Labels, as integers if all are plainly so, and the mask of the rows that have one.

    Unless they are to be taken ``as_written``, what is likely a mistake is refused.
    """
    if all(map(is_whole, set(text) - {"", "nan"})):  # Among numbers, it is how NaN is printed.
        text = np.where(text == "nan", "", text)
    labelled = ~is_missing(np.array(text.tolist()), missing_label)
    counts = Counter(text[labelled])
    for pattern, cause in NO_CLASSES.items():
        for label in filter(re.compile(pattern).fullmatch, counts):
            raise ValueError(f"the label {label[:60]!r} is {cause}")
    if all(map(is_whole, counts)):
        numbers = {label: int(float(label)) for label in counts}
        return np.array([numbers.get(label, 0) for label in text]), labelled
    long = any(len(label.partition(".")[2]) > 2 for label in counts)
    if long and all(map(FRACTION.fullmatch, counts)) and 2 * len(counts) > counts.total():
        raise ValueError(f"the labels {some(sorted(counts), 2)} are measurements: give classes")
    names = {label: unicodedata.normalize("NFC", label) for label in counts}
    labels = [names.get(label, "") for label in text]
    if not as_written:
        check_spelling(Counter(labels))
    return np.array(labels), labelled


def is_whole(text: str) -> bool:
    return bool(WHOLE.fullmatch(text)) and float(text).is_integer()


def check_spelling(counts: Counter[str]) -> None:
    """Refuse one "Cat" among several "cat", which would become a class of its own."""
    usual: dict[str, str] = {}
    for label, count in counts.most_common():
        first = usual.setdefault(unicodedata.normalize("NFKC", label).casefold().rstrip("."), label)
        if first and len(label) > 1 and count == 1 < counts[first]:
            raise ValueError(
                f"one row is labelled {label!r} and {counts[first]} are {first!r}: spell them "
                "alike, or keep both classes by naming their column with --label-column"
            )
