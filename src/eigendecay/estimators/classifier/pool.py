"""Unlabelled rows, prepared once for any number of fits."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import Array, FloatArray, column_names, feature_matrix, finite, row_blocks
from eigendecay.estimators.classifier.folds import fingerprints
from eigendecay.estimators.classifier.neighbours import averaging, nearest, unit
from eigendecay.estimators.spectrum.covariance import Spectrum
from eigendecay.estimators.spectrum.moments import Moments
from eigendecay.theory.pmp import pmp_gains

T = TypeVar("T")

SEARCH_BETA = 1.0
SEARCH_RANK = 128
ROWS_A_CLASS = 100
LEAST_SAMPLE = 6000


class Pool:
    """Pass one as ``X_unlabeled`` to share its decomposition and its graph among many fits.

    The result is the same as from the rows themselves, which are neither copied nor changed.
    """

    def __init__(self, X: ArrayLike) -> None:
        self.rows = feature_matrix("X_unlabeled", X)
        self.spectrum = Spectrum(Moments.of(X, "X_unlabeled"))
        self._kept: dict[Hashable, Any] = {}

    def kept(self, key: Hashable, make: Callable[[], T]) -> T:
        """The result of ``make``, which runs once for each key."""
        if key not in self._kept:
            self._kept[key] = make()
        return self._kept[key]  # type: ignore[no-any-return]

    def sample(self, most: int) -> Array:
        """At most ``most`` rows in their order, chosen at random if there are more."""
        if len(self.rows) <= most:
            return self.rows
        chosen = np.random.default_rng(0).choice(len(self.rows), most, replace=False)
        return self.rows[np.sort(chosen)]

    def surroundings(self, labelled: Array, classes: int, base_rank: int) -> Array | None:
        """For each standardised labelled row, the mean of its nearest unlabelled rows.

        A neighbourhood is a quarter of an average class, and each row in it counts at the length
        of the labelled row. Labelled rows are nobody's neighbours, or they would leak into the
        folds that hold them out. The result is None when they make up most of the pool.
        """
        lens = search_lens(self.spectrum, base_rank, max(SEARCH_RANK, 2 * base_rank))
        most = max(LEAST_SAMPLE, ROWS_A_CLASS * min(classes, 200))

        def prepare() -> tuple[Array, Array, Array, Array]:
            rows = standardised(self.spectrum, self.sample(most))
            points = rows @ lens
            return rows, fingerprints(rows), unit(points), np.linalg.norm(points, axis=1)

        rows, keys, points, lengths = self.kept(("sample", most, base_rank), prepare)
        free = np.flatnonzero(~np.isin(keys, fingerprints(labelled)) & (lengths > 0))
        count = len(free) // (4 * classes)
        if count < 2 or 2 * len(free) < len(rows):
            return None
        queries = labelled @ lens
        found = free[nearest(queries, points[free], count)]
        weights = np.linalg.norm(queries, axis=1, keepdims=True) / (count * lengths[found])
        return np.asarray(averaging(found, weights, len(rows)) @ rows)


def pool_for(X: Array, names: Iterable[str], given: Any) -> Pool | Spectrum:
    """The pool for labelled ``X`` with these column ``names``. A small one gains rows it lacks."""
    if given is None:
        return Pool(X)
    if isinstance(given, Spectrum):
        _same_width(len(given.mean), X)
        return given
    columns = given.spectrum.moments.columns if isinstance(given, Pool) else column_names(given)
    if columns and tuple(names) not in ((), columns):
        _same_width(len(columns), X)
        raise ValueError("X_unlabeled must have the columns of X, in the same order")
    rows = given.rows if isinstance(given, Pool) else np.asarray(given)
    if rows.shape[:1] == (0,):
        return Pool(X)
    rows = feature_matrix("X_unlabeled", rows)
    _same_width(rows.shape[1], X)
    if len(rows) < max(len(X), 2 * X.shape[1]):
        missing = ~np.isin(fingerprints(X), fingerprints(finite("X_unlabeled", rows)))
        if missing.any():
            return Pool(np.vstack([rows, X[missing]]))
    return given if isinstance(given, Pool) else Pool(rows)


def _same_width(width: int, X: Array) -> None:
    if width != X.shape[1]:
        raise ValueError(f"X_unlabeled has {width} features, but X has {X.shape[1]}")


def standardised(spectrum: Spectrum, rows: Array) -> Array:
    """``rows`` centred and scaled as the spectrum's own were, in single precision."""
    out = np.empty(rows.shape, np.float32)
    for block in row_blocks(rows, 2**16):
        centred = rows[block] - spectrum.mean
        np.multiply(centred, spectrum.scaling, out=out[block], casting="same_kind")
    return finite("X, once standardised,", out)


def search_lens(spectrum: Spectrum, base_rank: int, rank: int) -> Array:
    """The map from standardised rows to the leading PMP coordinates, where neighbours are found."""
    rank = min(rank, spectrum.rank)
    gains = safe_gains(spectrum, SEARCH_BETA, base_rank)
    return np.asarray(spectrum.directions[:, :rank] * gains[:rank], dtype=np.float32)


def safe_gains(spectrum: Spectrum, beta: float | None, base_rank: int) -> FloatArray:
    """PMP's gain on each mode that is not null. No exponent leaves the spectrum alone.

    With under two rows a mode, the smallest eigenvalues lie far below what new rows will show,
    so modes are then damped but never amplified.
    """
    if beta is None:
        return np.ones(spectrum.rank)
    gains = pmp_gains(spectrum.eigenvalues, beta, base_rank)[: spectrum.rank]
    return np.minimum(gains, 1) if spectrum.moments.count < 2 * spectrum.rank else gains
