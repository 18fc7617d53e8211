"""Choosing labelled rows, and setting some aside for tuning. Labels are class numbers from 0."""

import numpy as np

from eigendecay.arrays import Array


def _places(labels: Array, seed: list[int]) -> Array:
    """Each row's place in a random order of its class."""
    order = np.lexsort((np.random.default_rng(seed).random(len(labels)), labels))
    places = np.empty_like(order)
    places[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return places


def draw_labelled(labels: Array, per_class: int | None, draw: int) -> Array:
    """``per_class`` random rows of each class, or all rows."""
    if per_class is None:
        return np.arange(len(labels))
    if (fewest := np.bincount(labels).min()) < per_class:
        raise ValueError(f"{per_class} labels per class are asked for, but one class has {fewest}")
    return np.flatnonzero(_places(labels, [draw, per_class]) < per_class)


def tuning_split(labels: Array, ratio: int, draw: int) -> Array:
    """True on the larger side of a ``ratio``:1 split, where classes are equal (Appendix C.4).

    A class too small for that gives all its rows but one.

    >>> np.bincount(tuning_split(np.arange(30) % 10, 2, 0) * 1)
    array([10, 20])
    """
    counts = np.bincount(labels)
    equal = round(counts.mean() * ratio / (ratio + 1))
    return np.asarray(_places(labels, [draw]) < np.clip(counts - 1, 1, equal)[labels])


def folds(labels: Array, count: int, draw: int) -> Array:
    """(count, rows): true where a fold may learn. Each class is spread evenly over the folds."""
    return np.asarray(_places(labels, [draw]) % count != np.arange(count)[:, None])
