"""Many small tasks from one file: other classes, other shares of them, and weaker features."""

import numpy as np

from protocol import Task

MOST_ROWS = 3000
LEAST_ROWS = 1800


def variant(task, rng):
    """A task on some of the rows of ``task``. A third of them, or more, are its test set."""
    X, y = np.vstack([task.pool, task.test]), np.append(task.pool_labels, task.test_labels)
    y = _regrouped(X, np.unique(y, return_inverse=True)[1], rng)
    tail = rng.choice([1, 1, 1, 1, 5, 20])
    kept = (y >= 0) & (rng.random(len(y)) < float(tail) ** -(y / y.max()))
    rows = rng.permutation(np.flatnonzero(kept))
    X, y = _weakened(X[rows], rng).astype(np.float32), y[rows]
    cut = min(MOST_ROWS, len(y) * 2 // 3)
    return Task(task.name, X[:cut], y[:cut], X[cut:], y[cut:])


def _regrouped(X, y, rng):
    """New labels, from merging classes at random or by likeness. Dropped classes become -1."""
    have = y.max() + 1
    classes = min(have, rng.choice([2, 3, 5, 7, 10, 10, 10, 20]))
    least = int(np.ceil(LEAST_ROWS * have / len(y)))
    used = rng.permutation(have)[: have if rng.random() < 0.2 else max(classes, least)]
    means = np.array([X[y == label].mean(axis=0) for label in used])
    distances = np.linalg.norm(means[:, None] - means[:classes], axis=2)
    new = np.full(have, -1)
    new[used] = distances.argmin(axis=1) if rng.random() < 0.7 else np.arange(len(used)) % classes
    return new[y]


def _weakened(X, rng):
    X = (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-3 * X.std())
    match rng.integers(8):
        case 0:
            return X[:, rng.permutation(X.shape[1])[: rng.choice([16, 32, 64, 128])]]
        case 1:
            return X + rng.uniform(0.3, 2) * rng.normal(size=X.shape)
        case 2:
            return np.maximum(X @ rng.normal(size=(X.shape[1], 256)), 0)
    return X
