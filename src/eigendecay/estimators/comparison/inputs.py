"""Which rows the curves are measured on, and their targets."""

import warnings
from dataclasses import dataclass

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
from eigendecay.estimators.spectrum.moments import Moments
from eigendecay.estimators.spectrum.outliers import TRIM, Fence, report
from eigendecay.estimators.task.gram import asymmetry, check_definite, symmetric
from eigendecay.files.labels.missing import is_missing

LONG = 3  # times the length that all but the trimmed rows stay within


@dataclass(frozen=True)
class Rows:
    """``X`` with its ``labels``, and the numbers of its ``labelled`` and ``unlabelled`` rows.

    Numbers past the end of ``X`` go on into ``pool``. ``extra`` has the unlabelled rows' moments.
    """

    X: Array
    labels: Array
    labelled: IntArray
    unlabelled: IntArray
    pool: Array
    extra: list[Moments]

    def take(self, numbers: IntArray) -> FloatArray:
        own, taken = numbers < len(self.X), np.empty((len(numbers), self.X.shape[1]))
        taken[own], taken[~own] = self.X[numbers[own]], self.pool[numbers[~own] - len(self.X)]
        return taken


def feature_rows(
    given: ArrayLike,
    y: ArrayLike,
    X_unlabeled: ArrayLike | None,
    missing_label: object,
    keep_outliers: bool,
) -> Rows:
    X = feature_matrix("X", given)
    check_finite("X", X)
    labels, known = _labels(y, len(X), missing_label)
    fence, inside = None, np.ones(len(X), bool)
    if not keep_outliers:
        fence, outliers = _fenced(X, labels, known)
        report("X", outliers)
        inside[outliers] = False
    unlabelled, pool = np.flatnonzero(inside & ~known), X[:0]
    extra = [Moments.of(X[unlabelled])] if len(unlabelled) else []
    if X_unlabeled is not None:
        check_columns(column_names(given), column_names(X_unlabeled))
        pool = feature_matrix("X_unlabeled", X_unlabeled)
        if pool.shape[1] != X.shape[1]:
            raise ValueError(f"X has {X.shape[1]} features but X_unlabeled has {pool.shape[1]}")
        extra.append(Moments.of(pool, "X_unlabeled", fence and Fence.around(pool)))
        report("X_unlabeled", far := extra[-1].outliers)
        unlabelled = np.append(unlabelled, len(X) + np.delete(np.arange(len(pool)), far))
    return Rows(X, labels, np.flatnonzero(known & inside), unlabelled, pool, extra)


def gram_rows(
    given: ArrayLike,
    y: ArrayLike,
    X_unlabeled: ArrayLike | None,
    missing_label: object,
    keep_outliers: bool,
) -> Rows:
    """Its columns are not features, so outliers are judged by their length under the kernel."""
    if X_unlabeled is not None:
        raise ValueError(
            "a precomputed kernel takes no X_unlabeled: put those rows in the Gram matrix, "
            "with no label"
        )
    K = symmetric("X", given)
    labels, known = _labels(y, len(K), missing_label)
    check_definite("X", K)
    inside = np.ones(len(K), bool)
    if not keep_outliers:
        lengths = np.sqrt(K.diagonal().clip(0), dtype=np.float64)
        outliers = _fenced(lengths[:, None], labels, known)[1]
        # A normalised kernel's lengths differ only by rounding.
        outliers = outliers[lengths[outliers] > LONG * np.quantile(lengths, 1 - TRIM)]
        report("X", outliers)
        inside[outliers] = False
    labelled, unlabelled = np.flatnonzero(inside & known), np.flatnonzero(inside & ~known)
    return Rows(K, labels, labelled, unlabelled, K[:0], [])


def ask_if_gram(name: object, X: Array, option: str) -> None:
    """Refuse to guess what a symmetric matrix holds. ``option`` has ``{}`` for a kernel's name."""
    if _is_symmetric(X):
        raise ValueError(
            f"{name} is square and symmetric: is it a Gram matrix? If so, give "
            f"{option.format('precomputed')}. If its rows are features, give "
            f"{option.format('linear')}"
        )


def warn_if_gram(X: Array) -> None:
    """Whoever holds an RBF Gram matrix may well name its kernel ``rbf``."""
    if _is_symmetric(X):
        warnings.warn(
            "the matrix is square and symmetric, but its rows are taken for features: if it is a "
            "Gram matrix already, the kernel to name is 'precomputed'",
            stacklevel=3,
        )


def _is_symmetric(X: Array) -> bool:
    return bool(X.shape[0] == X.shape[1] > 1 and np.isfinite(X.max()) and not asymmetry(X))


def _fenced(X: Array, labels: Array, known: Array) -> tuple[Fence, IntArray]:
    """A fence that admits every class, and the rows outside it."""
    fence = Fence.around(X)
    outliers = fence.outside(X)
    if len(outliers) and known.any() and not _are_real(labels):
        fence = fence.admitting(X[known], np.unique(labels[known], return_inverse=True)[1])
        outliers = outliers[fence.outside(X[outliers])]
    return fence, outliers


def _labels(y: ArrayLike, rows: int, missing_label: object) -> tuple[Array, Array]:
    """``y`` as an array, and which rows have a label."""
    labels = np.atleast_1d(untensored(y))
    if len(labels) != rows:
        raise ValueError(f"X has {rows} rows but y has {len(labels)}")
    labels = labels[:, 0] if labels.shape[1:] == (1,) else labels
    real = _are_real(labels)
    if real and labels.dtype.kind == "f":
        finite("y", labels.reshape(rows, -1))
    return labels, np.ones(rows, bool) if real else ~is_missing(labels, missing_label)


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
