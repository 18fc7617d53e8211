"""The kinds of table that are read."""

PARQUET = (".parquet", ".pq")
TEXT = (".csv", ".tsv", ".txt")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
