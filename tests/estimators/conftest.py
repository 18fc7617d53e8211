import numpy as np
import pytest

from eigendecay.cli.demo import DEMO_FILE


@pytest.fixture(scope="session")
def dinov2():
    """A pool and a test set of real features, cut down to 96 columns, with their labels."""
    with np.load(DEMO_FILE) as file:
        X, y = file["X"][:, :96].astype(np.float32), file["y"].astype(int)
    return X[:2000], y[:2000], X[2000:], y[2000:]


@pytest.fixture(scope="session")
def per_class():
    def rows(y, counts, seed=0):
        order = np.random.default_rng(seed).permutation(len(y))
        counts = np.broadcast_to(counts, y.max() + 1)
        return np.concatenate([order[y[order] == label][:k] for label, k in enumerate(counts)])

    return rows
