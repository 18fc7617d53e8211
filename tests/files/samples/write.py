"""Save one table, in the current folder, with polars, Hugging Face datasets, XlsxWriter and R.

The files are kept, so the tests need none of these. They came from polars 2.2, datasets 5.2,
XlsxWriter 3.3 and R 4.2.
"""

import subprocess

import datasets
import numpy as np
import polars as pl

CLASSES = ["NA", "café", "007", "=1+1", "$x_"]
codes = np.arange(60) % 5
X = (np.random.default_rng(0).normal(size=(60, 5)) + 6 * np.eye(5)[codes]).astype(np.float32)
codes[45:] = -1
ids = [f"{row:03}.jpg" for row in range(60)]
labels = [CLASSES[code] if code >= 0 else None for code in codes]
np.savez("plain.npz", X=X, y=[label or "" for label in labels], ids=ids)

sheet = pl.DataFrame({"file": ids, "label": labels})
wide = sheet.hstack(pl.DataFrame(X))
wide.write_csv("polars.csv")
wide.write_excel("polars.xlsx")
sheet.with_columns(pl.col("label").cast(pl.Categorical), e=X).write_parquet("polars.parquet")

rows = datasets.Dataset.from_dict({"file": ids, "label": labels, "embedding": X})
rows.to_csv("datasets.csv")
rows = rows.remove_columns("label").add_column("label", codes)
rows.cast_column("label", datasets.ClassLabel(names=CLASSES)).to_parquet("datasets.parquet")

R = """
d <- read.csv("polars.csv", na.strings = "", colClasses = c(label = "character"))
write.csv(d, "r.csv"); write.csv2(d, "r-csv2.csv"); write.table(d, "r.txt")
write.csv(d$label, "labels-r.csv", row.names = FALSE); write.table(d[60:1, 1:2], "labels-r.txt")
"""
subprocess.run(["Rscript", "-e", R], check=True)
sheet.drop_nulls().reverse().write_excel("labels-polars.xlsx")
