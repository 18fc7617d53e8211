"""Seeded features for the speed benchmarks, which therefore need no data."""

import numpy as np

CLASSES = 12


def clusters(rows, width, classes=CLASSES, separation=0.8):
    """Classes on a power-law spectrum, with most of their differences in its head."""
    rng, ranks = np.random.default_rng(0), np.arange(1, width + 1, dtype=np.float32)
    centres = rng.standard_normal((classes, width), np.float32) * separation * ranks**-0.25
    rotation = np.linalg.qr(rng.standard_normal((width, width)))[0].astype(np.float32)
    X, y = rng.standard_normal((rows, width), np.float32), np.arange(rows) % classes
    for start in range(0, rows, 4096):
        block = slice(start, start + 4096)
        X[block] = ((X[block] + centres[y[block]]) * ranks**-0.5) @ rotation
    return X, y
