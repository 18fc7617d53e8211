"""Which rows the curves are measured on, and their targets."""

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
    matrix,
    untensored,
)
from eigendecay.estimators.spectrum.covariance import Spectrum
from eigendecay.estimators.spectrum.moments import Moments
from eigendecay.estimators.spectrum.outliers import Fence, report
from eigendecay.files.labels.missing import is_missing


def split_rows(
    X: Array,
    columns: tuple[str, ...] | None,
    y: ArrayLike,
    X_unlabeled: ArrayLike | None,
    missing_label: object,
    keep_outliers: bool,
) -> tuple[Array, IntArray, list[Spectrum]]:
    """``y`` as an array, the numbers of the labelled rows to use, and the other rows' spectra."""
    labels = np.atleast_1d(untensored(y))
    if len(labels) != len(X):
        raise ValueError(f"X has {len(X)} rows but y has {len(labels)}")
    check_finite("X", X)
    labels = labels[:, 0] if labels.shape[1:] == (1,) else labels
    real = _are_real(labels)
    if real and labels.dtype.kind == "f":
        finite("y", labels.reshape(len(X), -1))
    known = np.ones(len(X), bool) if real else ~is_missing(labels, missing_label)

    fence, inside = None, np.ones(len(X), bool)
    if not keep_outliers:
        fence = Fence.around(X)
        if len(fence.outside(X)) and known.any() and not real:
            fence = fence.admitting(X[known], np.unique(labels[known], return_inverse=True)[1])
        report("X", outliers := fence.outside(X))
        inside[outliers] = False
    unlabelled = [Moments.of(X[inside & ~known])] if (inside & ~known).any() else []
    if X_unlabeled is not None:
        check_columns(columns, column_names(X_unlabeled))
        pool = feature_matrix("X_unlabeled", X_unlabeled)
        unlabelled.append(Moments.of(pool, "X_unlabeled", fence and Fence.around(pool)))
        report("X_unlabeled", unlabelled[-1].outliers)
    return labels, np.flatnonzero(known & inside), [Spectrum(moments) for moments in unlabelled]


def targets(labels: Array) -> tuple[FloatArray, bool]:
    """The targets (rows, outputs), and whether they are one-hot classes."""
    columns = labels.reshape(len(labels), -1)
    if (columns == columns[0]).all():
        raise ValueError("every row has the same label, so there is nothing to learn")
    if _are_real(labels):
        return matrix("y", columns).astype(np.float64), False
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) > len(labels) // 2:
        raise ValueError(f"y has {len(classes)} classes in {len(labels)} rows; are they ids?")
    check_classes(len(classes), len(labels))
    return (codes[:, None] == np.arange(len(classes))).astype(np.float64), True


def _are_real(labels: Array) -> bool:
    """Whether they are regression targets: they have several columns, fractions or infinities."""
    fractional = labels.dtype.kind == "f" and ((labels > np.floor(labels)) | np.isinf(labels)).any()
    return labels.ndim > 1 or bool(fractional)
