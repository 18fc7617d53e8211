"""Which array of a file holds its features."""

from pathlib import Path

from eigendecay.arrays import Array, check_finite, feature_matrix
from eigendecay.files.columns.roles import Roles
from eigendecay.files.errors import some
from eigendecay.files.formats.arrays import READERS, outline_npz
from eigendecay.files.formats.suffixes import suffix_of
from eigendecay.files.labels.values import Columns, as_text


def read_arrays(path: Path, roles: Roles) -> tuple[Array, Columns]:
    """The features, and the arrays with a label or an id for every row."""
    if suffix_of(path) == ".npz":  # The others are mapped, so their shapes come for free.
        take_features(outline_npz(path), roles)
    key, X = take_features(arrays := READERS[suffix_of(path)](path), roles)
    check_finite(key, X)
    others = {}
    for name, array in arrays.items():
        is_label = name == roles.label or (roles.is_label(name) and roles.label not in arrays)
        array = array.reshape(-1) if array.size == len(X) in array.shape else array
        if array.shape[:1] == X.shape[:1]:
            if is_label or array.size == len(X) or name in ("ids", *roles.ids):
                others[name] = array if is_label else as_text(name, array)
        elif is_label or name in ("ids", *roles.ids):
            raise ValueError(f"{name!r} has shape {array.shape}, but {key!r} has {len(X)} rows")
    return X, others


def take_features(arrays: Columns, roles: Roles) -> tuple[str, Array]:
    """Remove the features from ``arrays``. Axes of length 1, as pooling leaves, are dropped."""
    matrices = [name for name, a in arrays.items() if a.ndim > 1 and a.dtype.kind not in "SU"]
    found = list(filter(roles.is_feature, matrices))
    if len(arrays) == 1 or (roles.features or "X") in arrays:
        found = [name for name in arrays if len(arrays) == 1 or name == (roles.features or "X")]
    elif len(found) != 1 or roles.features:
        raise ValueError(f"name the features with --features; it holds {some(arrays) or 'nothing'}")
    X = arrays.pop(found[0])
    while X.ndim > 2 and 1 in X.shape:
        X = X.squeeze(X.ndim - 1 - X.shape[::-1].index(1))
    return found[0], feature_matrix(found[0], X)
