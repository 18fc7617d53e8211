"""A user's rows, labels and pool, checked and sorted into labelled and unlabelled."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import (
    Array,
    FloatArray,
    IntArray,
    check_classes,
    check_columns,
    check_finite,
    column_names,
    feature_matrix,
    finite,
    untensored,
)
from eigendecay.estimators.classifier.folds import fingerprints
from eigendecay.estimators.classifier.multilabel import check_one_class_each
from eigendecay.estimators.classifier.pool import Pool
from eigendecay.estimators.classifier.weights import checked_sample_weight, merged
from eigendecay.estimators.spectrum.covariance import Spectrum
from eigendecay.estimators.spectrum.outliers import report
from eigendecay.files.labels.missing import is_missing


@dataclass(frozen=True)
class Examples:
    """Labelled rows ``X``, their ``labels`` as places among the ``classes``, and their ``pool``."""

    X: Array
    classes: Array
    labels: IntArray
    pool: Pool | Spectrum
    weights: FloatArray | None = None

    @property
    def class_weights(self) -> FloatArray:
        """The mean of each class's rows' ``weights``."""
        return np.asarray(np.bincount(self.labels, self.weights) / np.bincount(self.labels))

    @property
    def relative_weights(self) -> FloatArray:
        """Each row's weight over its class's. The floor keeps it clear of underflow."""
        if self.weights is None:
            return np.ones(len(self.labels))
        return np.maximum(self.weights / self.class_weights[self.labels], 1e-6)

    @property
    def spectrum(self) -> Spectrum:
        return self.pool if isinstance(self.pool, Spectrum) else self.pool.spectrum


def examples(
    X: ArrayLike,
    y: ArrayLike,
    X_unlabeled: Any,
    missing_label: object,
    names: Iterable[str] = (),
    sample_weight: ArrayLike | None = None,
) -> Examples:
    """If some of ``y`` is missing, all of ``X`` joins the pool. ``names`` are the columns of X.

    A ``sample_weight`` of 0 takes a row's label away. With weights and no unlabelled rows, copies
    of a row are merged, so that a weight of 2 and a second copy give the same examples.
    """
    rows, targets = feature_matrix("X", X), np.asarray(untensored(y))
    if targets.shape != (len(rows),):
        raise ValueError(f"X has {len(rows)} rows but y has shape {targets.shape}")
    check_finite("X", rows)
    known, weights = ~is_missing(targets, missing_label), None
    unlabelled = not known.all()
    if sample_weight is not None:
        weights = checked_sample_weight(sample_weight, len(rows))
        if known.any() and not weights[known].any():
            raise ValueError("sample_weight is zero for every labelled row")
        known &= weights > 0
        weights = weights[known]
    classes, labels = encode_labels(targets[known])
    labelled = rows if known.all() else rows[known]
    if weights is not None and X_unlabeled is None and not unlabelled:
        labelled, labels, weights = merged(labelled, labels, weights)

    columns = tuple(names)
    if isinstance(X_unlabeled, Spectrum):
        _check_features(len(X_unlabeled.mean), X_unlabeled.moments.columns, rows, columns)
        return Examples(labelled, classes, labels, X_unlabeled, weights)
    pool, added = _pool(rows if unlabelled else labelled, columns, X_unlabeled, unlabelled)
    pool = pool.admitting(labelled, labels)
    outliers = pool.spectrum.outliers
    report("X_unlabeled", outliers[outliers < len(pool.rows) - added])
    report("X", far := outliers if pool.rows is rows else pool.fence.outside(rows))
    labelled = pool.fence.pulled_in(labelled) if len(far) else labelled
    return Examples(labelled, classes, labels, pool, weights)


def encode_labels(y: Array) -> tuple[Array, IntArray]:
    """The sorted classes, and each label's place among them."""
    if not len(y):
        raise ValueError("y has no labels: every value is missing")
    try:
        classes, labels = np.unique(y, return_inverse=True)
    except TypeError:
        raise ValueError("y mixes labels of different types") from None
    check_classes(len(classes), len(y))
    check_one_class_each(classes.tolist())
    plain = np.array(classes.tolist())
    if plain.dtype.kind == "f" and not np.isfinite(plain).all():
        raise ValueError("y has infinity among its labels")
    if plain.dtype.kind not in "biufU" or (plain.dtype.kind == "f" and (plain % 1).any()):
        kind = "continuous" if plain.dtype.kind == "f" else type(classes[0]).__name__
        raise ValueError(f"Unknown label type: {kind}. y must hold strings or whole numbers")
    if len(classes) < 2:
        raise ValueError(f"y has only one class, {classes.tolist()[0]!r}; at least two are needed")
    return classes, labels


def _pool(X: Array, names: tuple[str, ...], given: Any, must_join: bool) -> tuple[Pool, int]:
    """The pool, and how many rows of ``X`` it gained at its end. A small one gains all it lacks."""
    rows = given.rows if isinstance(given, Pool) else untensored(given)
    if rows is None or np.shape(rows)[:1] == (0,):
        return Pool(X), len(X)
    rows = feature_matrix("X_unlabeled", rows)
    columns = given.spectrum.moments.columns if isinstance(given, Pool) else column_names(given)
    _check_features(rows.shape[1], columns, X, names)
    if must_join or len(rows) < max(len(X), 2 * X.shape[1]):
        lacking = X[~np.isin(fingerprints(X), fingerprints(finite("X_unlabeled", rows)))]
        if len(lacking):
            return Pool(np.vstack([rows, lacking])), len(lacking)
    return given if isinstance(given, Pool) else Pool(rows), 0


def _check_features(
    width: int, columns: tuple[str, ...] | None, X: Array, names: tuple[str, ...]
) -> None:
    """Refuse a pool, of this ``width`` and these ``columns``, that does not match ``X``."""
    if width != X.shape[1]:
        raise ValueError(f"X_unlabeled has {width} features, but X has {X.shape[1]}")
    check_columns(names, columns, "X and X_unlabeled")
