"""How fast is each file format read, beside the usual calls for that format?

python benchmarks/speed/reading.py EMBEDDINGS

polars joins in if it is installed. It takes its threads from POLARS_MAX_THREADS, and pyarrow from
OMP_NUM_THREADS.
"""

import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from eigendecay.files.embeddings import read_embeddings
from timing import race, report


def csv_peer(path, **options):
    return pd.read_csv(path, **options).to_numpy()


def main(source):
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
        with suppress(ImportError):
            import polars

            peers[csv]["polars.read_csv"] = lambda: polars.read_csv(csv).to_numpy()
        for path, calls in peers.items():
            seconds = race({"eigendecay": partial(read_embeddings, path), **calls}, rounds=5)
            report(f"{path.suffix}, {X.shape[0]:,} x {X.shape[1]:,}", seconds)


if __name__ == "__main__":
    main(sys.argv[1])
