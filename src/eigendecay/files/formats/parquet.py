"""Parquet files as tables."""

import json
from collections.abc import Collection
from pathlib import Path

import pyarrow as pa

from eigendecay.files.errors import parsing
from eigendecay.files.formats.tables import Kind, check_names, check_table, is_text, kind_of_text


class ParquetTable:
    """The columns of a Parquet file, except those of images and the like."""

    named, printed, decimal_comma = True, False, False

    def __init__(self, path: Path) -> None:
        import pyarrow.parquet

        with parsing("a Parquet file"):
            file = pyarrow.parquet.ParquetFile(path, buffer_size=2**16, pre_buffer=False)
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            values = sum(g.column(i).num_values for g in groups for i in range(g.num_columns))
        if not (rows := file.metadata.num_rows):
            raise ValueError("has no rows")
        check_table(rows, values // rows)
        check_names(file.schema_arrow.names)
        kinds = {field.name: kind_of_type(field.type) for field in file.schema_arrow}
        self.kinds: dict[str, Kind] = {name: kind for name, kind in kinds.items() if kind}
        with parsing("a Parquet file"):
            if "list" in self.kinds.values():  # Decoded whole, it takes several times its size.
                step = 2**18 * rows // values + 1
                table = pa.Table.from_batches(file.iter_batches(step, columns=list(self.kinds)))
            else:
                table = file.read(list(self.kinds))
            self.table = with_class_names(table, file.schema_arrow.metadata or {})
        for name, kind in self.kinds.items():
            if kind == "text" and is_text(column := self.table[name]):
                self.kinds[name] = kind_of_text([cell or "" for cell in column[:30].to_pylist()])

    def read(self, features: Collection[str]) -> pa.Table:
        return self.table

    def place(self, row: int) -> str:
        return f"row {row} (from 0)"


def kind_of_type(kind: pa.DataType) -> Kind | None:
    if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        inner = getattr(getattr(kind, "storage_type", kind), "value_type", pa.binary())
        return "list" if kind_of_type(inner) in ("number", "list") else None
    tests = pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal, pa.types.is_boolean
    if any(test(kind) for test in tests):
        return "number"
    return None if kind in (pa.binary(), pa.large_binary()) else "text"


def with_class_names(table: pa.Table, metadata: dict[bytes, bytes]) -> pa.Table:
    """Hugging Face stores a class as its place in a list of names, and no class as -1."""
    notes = json.loads(metadata.get(b"huggingface", "{}"))
    for name, feature in notes.get("info", {}).get("features", {}).items():
        if name in table.column_names and "names" in feature and "_type" in feature:
            names = dict(enumerate(feature["names"]))
            labels = [names.get(code) for code in table[name].to_pylist()]
            table = table.set_column(table.column_names.index(name), name, [labels])
    return table
