"""How do time and peak memory grow with ten times the rows, and ten times the features?

python benchmarks/speed/scaling.py [ROWS FEATURES]

Each job runs once, on one thread, in a process of its own that has its imports already. Its memory
is the most that it holds beyond them, sampled every millisecond. Pages of a mapped file do not
count, as the system can drop them. Needs Linux.
"""

import os
import re
import sys
import time
from contextlib import chdir
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from threadpoolctl import threadpool_limits

import eigendecay.files.columns.from_table  # noqa: F401  (The reader imports it on first use.)
from eigendecay import PMPClassifier, Spectrum, compare_curves, forecast
from eigendecay.cli.predict import predict
from eigendecay.files.embeddings import read_embeddings, read_pool
from timing import print_header, print_row

CLASSES, LABELS = 10, 100
FORK = get_context("fork")


def write_files(rows, features):
    """Gaussian classes with a power-law spectrum, in float32."""
    rng = np.random.default_rng(0)
    y, ranks = np.arange(rows) % CLASSES, np.arange(1, features + 1)
    modes = (
        rng.normal(size=(rows, features)) + (2 * rng.normal(size=(CLASSES, features)) / ranks)[y]
    )
    rotation = np.linalg.qr(rng.normal(size=(features, features)))[0]
    X = (modes / np.sqrt(ranks) @ rotation).astype(np.float32)
    np.save("x.npy", X)
    np.savez("x.npz", X=X)
    np.save("all.npy", y)
    Path("few.csv").write_text("row,label\n" + "".join(f"{i},{y[i]}\n" for i in range(LABELS)))
    pyarrow.csv.write_csv(pa.table({f"f{i}": column for i, column in enumerate(X.T)}), "x.csv")
    lists = pa.FixedSizeListArray.from_arrays(X.ravel(), features)
    pyarrow.parquet.write_table(pa.table({"embedding": lists}), "x.parquet")


def few_labels():
    data = read_embeddings("x.npy", "few.csv")
    X, y = data.labelled_rows()
    return {"X": X, "y": y, "X_unlabeled": read_pool(data, None)}


JOBS = {
    **{
        f"read .{suffix}": lambda suffix=suffix: read_embeddings(f"x.{suffix}")
        for suffix in ("npy", "npz", "parquet", "csv")
    },
    "spectrum": lambda: repr(Spectrum.from_features(read_embeddings("x.npy").X)),
    "curves": lambda: compare_curves(*read_embeddings("x.npy", "all.npy").labelled_rows()),
    "fit": lambda: PMPClassifier().fit(**few_labels()).save("model.npz"),
    "predict": lambda: predict(Path("model.npz"), Path("x.npy"), out="predictions.csv"),
    "forecast": lambda: forecast(**few_labels()),
}


def held(pid):
    """The megabytes that a process holds, or 0 once it has ended."""
    found = re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0


def measure(job):
    """The processor seconds and peak megabytes of ``job``."""
    seconds = FORK.Value("d")

    def timed():
        start = time.process_time()
        job()
        seconds.value = time.process_time() - start

    process = FORK.Process(target=timed)
    peak = before = held(os.getpid())
    process.start()
    while process.is_alive():
        peak = max(peak, held(process.pid))
        time.sleep(0.001)
    if process.exitcode:
        sys.exit("a job failed")
    return seconds.value, peak - before


def main(rows=10_000, features=128):
    pa.set_cpu_count(1)
    threadpool_limits(1)
    shapes = [(rows, features), (10 * rows, features), (rows, 10 * features)]
    columns = []
    for shape in shapes:
        with TemporaryDirectory() as folder, chdir(folder):
            measure(lambda shape=shape: write_files(*shape))
            columns.append([measure(job) for job in JOBS.values()])
    print_header("Job", *(f"{n:,} x {d:,} ({4 * n * d / 1e6:.0f} MB)" for n, d in shapes))
    for name, *cells in zip(JOBS, *columns, strict=True):
        print_row(name, *(f"{seconds:.3f} s, {peak:.0f} MB" for seconds, peak in cells))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
