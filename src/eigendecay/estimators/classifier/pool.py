"""Unlabelled rows, prepared once for any number of fits."""

from collections.abc import Callable, Hashable
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import Array, IntArray, column_names, feature_matrix, finite, row_blocks
from eigendecay.estimators import constants
from eigendecay.estimators.classifier.folds import fingerprints
from eigendecay.estimators.classifier.neighbours import averaging, nearest, unit
from eigendecay.estimators.spectrum.covariance import Spectrum
from eigendecay.estimators.spectrum.gains import safe_gains
from eigendecay.estimators.spectrum.moments import Moments
from eigendecay.estimators.spectrum.outliers import Fence

ROWS_PER_CLASS = 100
LEAST_SAMPLE = 6000


class Pool:
    """Unlabelled rows whose decomposition and graph many fits share. Pass it as ``X_unlabeled``.

    The result is the same as from the rows themselves, which are neither copied nor changed.
    """

    def __init__(self, X: ArrayLike) -> None:
        self.rows = feature_matrix("X_unlabeled", X)
        self._screen(Fence.around(self.rows), column_names(X))

    def _screen(self, fence: Fence, columns: tuple[str, ...] | None) -> None:
        self.fence = fence
        moments = Moments.of(self.rows, "X_unlabeled", fence)
        self.spectrum = Spectrum(replace(moments, columns=columns))
        self._kept: dict[Hashable, Any] = {}

    def admitting(self, labelled: Array, labels: IntArray) -> Self:
        """This pool or, if its outliers include a whole labelled class, one that keeps them."""
        fence = self.fence.admitting(labelled, labels)
        if fence is self.fence:
            return self
        wider = copy(self)
        wider._screen(fence, self.spectrum.moments.columns)
        return wider

    def kept[T](self, key: Hashable, make: Callable[[], T]) -> T:
        """The result of ``make``, which runs once for each key."""
        if key not in self._kept:
            self._kept[key] = make()
        return self._kept[key]  # type: ignore[no-any-return]

    def sample(self, most: int) -> Array:
        """At most ``most`` rows that are not outliers, in their order, chosen at random."""
        count = len(self.rows)
        if count <= most and not len(self.spectrum.outliers):
            return self.rows
        chosen = np.random.default_rng(0).choice(count, min(most, count), replace=False)
        return self.rows[np.setdiff1d(chosen, self.spectrum.outliers)]

    def surroundings(self, labelled: Array, classes: int, base_rank: int) -> Array | None:
        """For each standardised labelled row, the mean of its nearest unlabelled rows.

        A neighbourhood is a quarter of an average class, and each row in it counts at the length
        of the labelled row. Labelled rows are nobody's neighbours, or they would leak into the
        folds that hold them out. The result is None when they make up most of the pool.
        """
        lens = search_lens(self.spectrum, base_rank, max(constants.NEIGHBOUR_RANK, 2 * base_rank))
        most = max(LEAST_SAMPLE, ROWS_PER_CLASS * min(classes, 200))

        def prepare() -> tuple[Array, Array, Array, Array]:
            rows = standardised(self.spectrum, self.sample(most))
            points = rows @ lens
            return rows, fingerprints(rows), unit(points), np.linalg.norm(points, axis=1)

        rows, keys, points, lengths = self.kept(("sample", most, base_rank), prepare)
        free = np.flatnonzero(~np.isin(keys, fingerprints(labelled)) & (lengths > 0))
        count = len(free) // (constants.NEIGHBOURHOODS_PER_CLASS * classes)
        if count < 2 or 2 * len(free) < len(rows):
            return None
        queries = labelled @ lens
        found = free[nearest(queries, points[free], count)]
        weights = np.linalg.norm(queries, axis=1, keepdims=True) / (count * lengths[found])
        return np.asarray(averaging(found, weights, len(rows)) @ rows)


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
    gains = safe_gains(spectrum, constants.NEIGHBOUR_BETA, base_rank)
    return np.asarray(spectrum.directions[:, :rank] * gains[:rank], dtype=np.float32)
