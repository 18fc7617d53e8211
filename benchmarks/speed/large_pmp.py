"""How fast is PMP.fit on a mapped float16 file of ImageNet's size, beside its matrix products?"""

import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from eigendecay import PMP
from eigendecay.arrays import row_blocks
from timing import race, report, shape_parser

args = shape_parser(__doc__, 1_280_000, 2048).parse_args()

with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
    path = Path(folder) / "X.npy"
    X = np.lib.format.open_memmap(path, "w+", np.float16, (args.rows, args.features))
    blocks = list(row_blocks(X))
    block = np.random.default_rng(0).standard_normal(X[blocks[0]].shape, np.float32)
    narrow = block.astype(np.float16)
    for i, rows in enumerate(blocks):
        X[rows] = np.roll(narrow, i, axis=1)[: len(X[rows])]
    X.flush()
    X = np.load(path, mmap_mode="r")

    def products():
        for rows in blocks:
            part = block[: len(X[rows])]
            part.T @ part

    tracemalloc.start()
    jobs = {"eigendecay": lambda: PMP().fit(X), "float32 X'X, in memory": products}
    seconds = race(jobs, 1, time.process_time)
    report(f"PMP.fit: {args.rows} x {args.features}", seconds)
    print(f"  peak allocation {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
