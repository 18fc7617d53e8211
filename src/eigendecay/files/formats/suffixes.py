"""Which format a file is in, by its name."""

from pathlib import Path

ARRAYS = (".npy", ".npz", ".safetensors", ".pt", ".pth")
PARQUET = (".parquet", ".pq")
JSON = (".jsonl", ".ndjson", ".json")
TEXT = (".csv", ".tsv", ".txt")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (*ARRAYS, *PARQUET, *JSON, *TEXT, *WORKBOOKS)
COMPRESSED = (".gz", ".bz2", ".zst", ".lz4")  # What pyarrow unpacks as it reads.


def suffix_of(path: Path) -> str:
    """The format's suffix in lower case: ``.csv`` for ``rows.CSV.gz``."""
    inner = Path(path.stem).suffix.lower()
    return inner if path.suffix in COMPRESSED and inner in JSON + TEXT else path.suffix.lower()
