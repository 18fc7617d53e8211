"""Labelled rows, as the classifier and the forecast take them."""

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import Array, IntArray, check_classes, check_finite, feature_matrix


def checked_examples(X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
    """``X`` and ``y`` as arrays, once each row is known to be finite and to have one label."""
    rows, labels = feature_matrix("X", X), np.asarray(y)
    if labels.shape != (len(rows),):
        raise ValueError(f"X has {len(rows)} rows but y has shape {labels.shape}")
    check_finite("X", rows)
    return rows, labels


def encode_labels(y: Array) -> tuple[Array, IntArray]:
    """The sorted classes, and each label's place among them."""
    try:
        classes, labels = np.unique(y, return_inverse=True)
    except TypeError:
        raise ValueError("y mixes labels of different types, or has missing ones") from None
    check_classes(len(classes), len(y))
    plain = np.array(classes.tolist())
    if plain.dtype.kind == "f" and not np.isfinite(plain).all():
        raise ValueError("y has missing labels: NaN or infinity")
    if plain.dtype.kind not in "biufU" or (plain.dtype.kind == "f" and (plain % 1).any()):
        kind = "continuous" if plain.dtype.kind == "f" else type(classes[0]).__name__
        raise ValueError(f"Unknown label type: {kind}. y must hold strings or whole numbers")
    if len(classes) < 2:
        raise ValueError(f"y has only one class, {classes.tolist()[0]!r}; at least two are needed")
    return classes, labels
