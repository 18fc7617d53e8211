"""Refusing labels that name several classes for one row."""

from collections.abc import Iterable

ADVICE = (
    "The classifier gives each row one class: keep one per row, or fit a yes-or-no model for each. "
    "If a combination is meant as a class of its own, give it a name of its own"
)


def check_one_class_each(labels: Iterable[object]) -> None:
    """Refuse a collection, or a text that lists classes which also occur elsewhere.

    Commas and bars are common in ordinary names, so every part must be a class by itself. After a
    semicolon, one part that begins another label is enough.

    >>> check_one_class_each(["cat", "cat, domestic", "R&D", "billing|other", "other"])
    """
    texts = []
    for label in labels:
        if isinstance(label, list | tuple | set | frozenset):
            raise ValueError(f"y has a {type(label).__name__} of classes for one row. {ADVICE}")
        if isinstance(label, str):
            texts.append(label)
    for separator in ";|,":
        lists = {text: _parts(text, separator) for text in texts}
        alone = {parts[0] for parts in lists.values() if len(parts) == 1}
        first = {parts[0] for parts in lists.values() if parts}
        for text, parts in lists.items():
            recurs = separator == ";" and not first.isdisjoint(parts[1:])
            if len(parts) > 1 and (recurs or alone.issuperset(parts)):
                raise ValueError(f"the label {text!r} looks like several classes. {ADVICE}")


def _parts(text: str, separator: str) -> list[str]:
    """The distinct parts, without the brackets and quotes of a printed list."""
    parts = (part.strip(" '\"[](){}").casefold() for part in text.split(separator))
    return list(dict.fromkeys(filter(None, parts)))
