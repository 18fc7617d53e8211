"""Time reading one matrix from each format, beside the usual call for that format.

python benchmarks/reading.py EMBEDDINGS
"""

import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa

from eigendecay.files.embeddings import read_embeddings
from timing import race, report


def csv_peer(path, **options):
    return pd.read_csv(path, **options).to_numpy()


def main(source):
    pa.set_cpu_count(1)
    X = np.asarray(read_embeddings(source).X, np.float32)
    with TemporaryDirectory() as folder:
        npy, csv, parquet = (Path(folder, f"x.{suffix}") for suffix in ("npy", "csv", "parquet"))
        np.save(npy, X)
        pd.DataFrame(X).to_csv(csv, index=False)
        pd.DataFrame({"e": list(X)}).to_parquet(parquet)
        peers = {
            npy: {"numpy.load and isfinite": lambda: np.isfinite(np.load(npy)).all()},
            csv: {
                "pandas.read_csv": partial(csv_peer, csv),
                "pandas.read_csv, pyarrow engine": partial(csv_peer, csv, engine="pyarrow"),
            },
            parquet: {"pandas.read_parquet": lambda: np.stack(pd.read_parquet(parquet).e)},
        }
        for path, calls in peers.items():
            seconds = race({"eigendecay": partial(read_embeddings, path), **calls})
            report(f"{path.suffix}, {X.shape[0]:,} x {X.shape[1]:,}", seconds)


if __name__ == "__main__":
    main(sys.argv[1])
