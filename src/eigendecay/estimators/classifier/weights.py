"""A user's weights for rows and for classes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import Array, FloatArray, IntArray, nonnegative, untensored
from eigendecay.estimators.classifier.folds import fingerprints
from eigendecay.files.errors import some

ClassWeight = Mapping[Any, float] | str | None


def checked_sample_weight(sample_weight: ArrayLike, rows: int) -> FloatArray:
    """One weight for each row. A single number stands for all of them."""
    weights = nonnegative("sample_weight", np.asarray(untensored(sample_weight)))
    if weights.shape not in ((), (rows,)):
        raise ValueError(f"X has {rows} rows but sample_weight has shape {weights.shape}")
    return np.broadcast_to(weights, rows)


def merged(X: Array, labels: IntArray, weights: FloatArray) -> tuple[Array, IntArray, FloatArray]:
    """Copies of a labelled row as one row of their total weight, in an order set by the values.

    >>> merged(np.array([[2.0], [1.0], [2.0]]), np.array([0, 1, 0]), np.ones(3))[1:]
    (array([1, 0]), array([1., 2.]))
    """
    with np.errstate(over="ignore"):
        if not np.ptp(weights) and len(np.unique(fingerprints(X))) == len(X):
            return X, labels, weights
    place = np.unique(X, axis=0, return_inverse=True)[1].ravel()
    keys = place * (labels.max() + 1) + labels
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    return X[first], labels[first], np.asarray(np.bincount(group, weights), np.float64)


def checked_class_weight(class_weight: ClassWeight, classes: Array) -> FloatArray | None:
    """Each class's weight, or None for ``"balanced"``, which must wait for the pool's shares."""
    if class_weight is None:
        return np.ones(len(classes))
    if isinstance(class_weight, str) and class_weight == "balanced":
        return None
    if not isinstance(class_weight, Mapping):
        raise ValueError(
            f"class_weight must be None, 'balanced' or a dict of weights, got {class_weight!r}"
        )
    names = classes.tolist()
    # As in scikit-learn, a complete mapping may also name classes that this fold lacks.
    if (unknown := class_weight.keys() - names) and set(names) - class_weight.keys():
        strays, hint = sorted(unknown, key=str), ""
        if {*map(str, strays)} & {*map(str, names)}:
            hint = f". Its keys must have the labels' type, {type(names[0]).__name__}"
        raise ValueError(
            f"class_weight names {some(strays)}, but the classes are {some(names)}{hint}"
        )
    weights = nonnegative("class_weight", [class_weight.get(name, 1) for name in names])
    if not weights.any():
        raise ValueError("class_weight is zero for every class")
    return weights


def weight_offsets(weights: FloatArray) -> FloatArray:
    """What to add to the logits, so that each class counts by its weight. They stay finite."""
    return np.asarray(np.log(np.maximum(weights / weights.max(), 1e-300)))
