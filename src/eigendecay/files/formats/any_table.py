"""Opening a table in whichever format it is."""

from pathlib import Path

from eigendecay.files.formats.delimited import TextTable
from eigendecay.files.formats.headers import HeaderTest
from eigendecay.files.formats.json_records import read_json
from eigendecay.files.formats.parquet import read_parquet
from eigendecay.files.formats.suffixes import JSON, PARQUET, suffix_of
from eigendecay.files.formats.tables import Table


def open_table(path: Path, is_header: HeaderTest, spaces: bool) -> Table:
    if suffix_of(path) in PARQUET:
        return read_parquet(path)
    return read_json(path) if suffix_of(path) in JSON else TextTable(path, is_header, spaces)
