"""JSON Lines, or one JSON array of records, as a table."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from eigendecay.files.errors import parsing
from eigendecay.files.formats.tables import Table, opened


def read_json(path: Path) -> Table:
    """A record's keys are the columns. Python's parser lets a label be 7 here and "7b" there."""
    with opened(path) as file:
        text = file.read().decode("utf-8-sig")
    decoder = json.JSONDecoder(object_hook=lambda record: {k: cell(v) for k, v in record.items()})
    records, end = [], 0
    with parsing("JSON"):
        while (start := text.find("{", end)) >= 0 and not text[end:start].strip(", \t\r\n["):
            record, end = decoder.raw_decode(text, start)
            records.append(record)
    if not records or text[end:].strip() != "]" * text.lstrip().startswith("["):
        raise ValueError('is cut off, or is not a list of records such as {"id": 1, "label": 0}')
    names = dict.fromkeys(name for record in records for name in record)
    return Table(pa.table({n: column([r.get(n) for r in records]) for n in names}), printed=True)


def cell(value: Any) -> Any:
    """Lists of numbers become arrays at once, which take a quarter of the memory."""
    if isinstance(value, list) and value:
        if len(value) == 1 and not isinstance(value[0], float):
            return cell(value[0])
        with suppress(TypeError, ValueError):
            if (array := np.array(value, float)).size == len(value):
                return array.ravel()
    return None if value == [] else value


def column(cells: list[Any]) -> pa.Array:
    if any(isinstance(value, np.ndarray) for value in cells):
        return pa.array([value if isinstance(value, np.ndarray) else None for value in cells])
    return pa.array([None if value is None else str(value) for value in cells], pa.string())
