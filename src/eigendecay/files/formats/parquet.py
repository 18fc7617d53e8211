"""Parquet files as tables."""

import json
from pathlib import Path

import pyarrow as pa

from eigendecay.arrays import check_held
from eigendecay.files.errors import TOO_LARGE, parsing
from eigendecay.files.formats.tables import Table, check_names, kind_of_type


def read_parquet(path: Path) -> Table:
    """Every column, except those of images and the like."""
    import pyarrow.parquet

    with parsing("a Parquet file"):
        file = pyarrow.parquet.ParquetFile(path, buffer_size=2**16, pre_buffer=False)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        values = sum(g.column(i).num_values for g in groups for i in range(g.num_columns))
    if not (rows := file.metadata.num_rows):
        raise ValueError("has no rows")
    check_held("it", values, hint=TOO_LARGE)
    check_names(file.schema_arrow.names)
    kinds = {field.name: kind for field in file.schema_arrow if (kind := kind_of_type(field.type))}
    with parsing("a Parquet file"):
        if "list" in kinds.values():  # Decoded whole, it takes several times its size.
            step = 2**18 * rows // values + 1
            cells = pa.Table.from_batches(file.iter_batches(step, columns=list(kinds)))
        else:
            cells = file.read(list(kinds))
        # Hugging Face stores a class as its place in a list of names, and no class as -1.
        notes = json.loads((file.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
        for name, feature in notes.get("info", {}).get("features", {}).items():
            if name in kinds and "names" in feature and "_type" in feature:
                labels = list(map(dict(enumerate(feature["names"])).get, cells[name].to_pylist()))
                cells = cells.set_column(cells.column_names.index(name), name, [labels])
    return Table(cells, printed=False)
