"""Which columns, or arrays, hold the labels and the ids."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from eigendecay.files.errors import some

LABEL = re.compile(r"y|(label|class|target|category)([ _]?name)?|labels|targets", re.IGNORECASE)
ID = re.compile(
    r"(.*[ _.])?(ids?|idx|index|uu?id|(file ?)?(name|path)s?|files?)|row|key|(?-i:.*[a-z]I[dD])",
    re.IGNORECASE,
)
# Row names in a CSV, in one that pandas or R's readr saved again, and in pandas' Parquet.
INDEX = re.compile(r"|Unnamed: 0(\.\d+)?|\.\.\.1|__index_level_\d+__")
DIGITS = re.compile(r"(\d+)")


@dataclass(frozen=True)
class Roles:
    """What the user said about a file. The rest follows from the names in it."""

    label: str | None = None
    ids: tuple[str, ...] = ()
    features: str | None = None

    def check_present(self, names: Collection[str]) -> None:
        """Refuse a column that was asked for, if it is not among ``names``."""
        if missing := {self.label, *self.ids} - {None, *names}:
            raise ValueError(f"has no column {some(missing)}; it has {some(names) or 'no others'}")

    def label_among(self, names: Collection[str]) -> str | None:
        if self.label in names:
            return self.label
        found = [name for name in names if self.is_label(name)]
        if len(found) > 1 and self.label is None:
            raise ValueError(f"{some(found)} could each be the labels: choose with --label-column")
        return found[0] if found and self.label is None else None

    def is_label(self, name: str) -> bool:
        return name == self.label or (bool(LABEL.fullmatch(name)) and name not in self.ids)

    def is_id(self, name: str) -> bool:
        return name in self.ids or bool(ID.fullmatch(name) or INDEX.fullmatch(name))

    def is_named(self, name: str) -> bool:
        """Whether the user gave ``name`` its role."""
        return name == self.label or name in self.ids

    def is_feature(self, name: str) -> bool:
        """Whether ``name`` is free to be a feature."""
        return not (self.is_label(name) or self.is_id(name))


def stem(name: str) -> str:
    """What ``dim_0`` and ``dim_17`` share."""
    return DIGITS.sub("#", name)


def natural(name: str) -> list[str | int]:
    """A sort key that puts ``part_2`` before ``part_10``."""
    return [int(part) if at % 2 else part for at, part in enumerate(DIGITS.split(name))]
