"""Measures of one encoder's rows that go with its probe accuracy."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from eigendecay.arrays import Array, FloatArray
from eigendecay.estimators import constants
from eigendecay.estimators.classifier.neighbours import averaging, nearest, unit
from eigendecay.estimators.classifier.pool import search_lens, standardised
from eigendecay.estimators.classifier.pool_accuracy import probit
from eigendecay.estimators.spectrum.covariance import Spectrum
from eigendecay.theory.spectrum import rankme

COINCIDENT = 0.1  # A distance between unit rows.
PROBE_RIDGES = np.logspace(-4, 1, 11)


class Measures:
    """One decomposition of distinct ``rows`` serves every measure, and any labelled rows."""

    def __init__(self, rows: Array) -> None:
        self.rows = rows
        self.spectrum = Spectrum.from_features(rows, keep_outliers=True)
        self.lens = search_lens(self.spectrum, 1, constants.GRAPH_RANK)
        self.coordinates = standardised(self.spectrum, rows) @ self.lens

    @cached_property
    def signal_rank(self) -> float:
        """RankMe of the standardised spectrum's part that stands above white noise.

        The noise is taken to have the median eigenvalue, and so ends at the upper edge of a
        Marchenko-Pastur law. Plain RankMe is highest for pure noise, where this is 0.
        """
        count, rank = len(self.rows), self.spectrum.rank
        width = rank if rank < count - 1 else np.count_nonzero(self.spectrum.scaling)
        shape = min(width / count, count / max(width, 1))
        values = self.spectrum.eigenvalues[: max(rank, 1)]
        edge = np.median(values) * (1 + np.sqrt(shape)) ** 2 / (1 - shape / 3)
        return rankme(np.sqrt(np.where(values > constants.NOISE_MARGIN * edge, values, 0)))

    @cached_property
    def hubness(self) -> float:
        """How unevenly often rows are others' neighbours, in a few whitened leading directions.

        Clusters have centres that many rows point to. Noise and smooth sheets have none. Nor do
        rows that coincide with all their neighbours, which therefore count as 0.
        """
        leading = self.coordinates[:, : max(constants.HUB_RANKS)]
        white = leading / leading.std(axis=0)
        count = max(len(white) // constants.HUB_ROWS_PER_NEIGHBOUR, constants.HUB_LEAST_NEIGHBOURS)
        graphs = [_neighbours(unit(white[:, :rank]), count) for rank in constants.HUB_RANKS]
        points = unit(white)
        apart = np.linalg.norm(points - points[graphs[-1][:, -1]], axis=1) > COINCIDENT
        if not apart.any():
            return 0.0
        visits = [np.bincount(near[apart].ravel(), minlength=len(white))[apart] for near in graphs]
        return float(apart.mean() * np.std(visits, axis=1).mean() / count)

    @cached_property
    def length_spread(self) -> float:
        """The deviation of the rows' log lengths, once they are normalised and then standardised.

        It is large where some rows excite many features at once, and others few.
        """
        directions = unit(self.rows.astype(np.float64))
        centred = directions - directions.mean(axis=0)
        lengths = np.linalg.norm(unit(centred.T), axis=0)
        return float(np.log(np.maximum(lengths, np.median(lengths) / 10 or 1)).std())

    def label_fit(self, labelled: Array, labels: Array) -> float:
        """The correlation of the labels with leave-one-out scores on neighbour-averaged rows.

        With few labels it is far steadier than an accuracy, which keeps one bit of each row.
        """
        points, smooth = self._graph
        queries = unit(standardised(self.spectrum, labelled) @ self.lens)
        around = smooth[nearest(queries, points, constants.GRAPH_NEIGHBOURS)].mean(axis=1)
        targets = _one_hot(labels)
        targets -= targets.mean(axis=0)
        design = unit(queries + constants.FIT_NEIGHBOUR_WEIGHT * around)
        (scores,) = leave_one_out(design, targets, [constants.FIT_RIDGE])
        return float(np.vdot(scores, targets) / (np.linalg.norm(scores) * np.linalg.norm(targets)))

    def probe_accuracy(self, labelled: Array, labels: Array) -> float:
        """The leave-one-out accuracy of a ridge probe on standardised rows, at its best ridge."""
        rows, targets = standardised(self.spectrum, labelled), _one_hot(labels)
        rows -= rows.mean(axis=0)
        ridges, answers = len(rows) * PROBE_RIDGES, targets.argmax(axis=1)
        found = leave_one_out(rows, targets, ridges, intercept=True)
        return max(float(np.mean(scores.argmax(axis=1) == answers)) for scores in found)

    def terms(self, labelled: Array, labels: Array) -> FloatArray:
        """What ``RANKING_WEIGHTS`` multiply."""
        free = [np.log1p(self.signal_rank), self.hubness, -self.length_spread]
        if not len(labels):
            return np.array([*free, 0, 0])
        accuracy = probit(self.probe_accuracy(labelled, labels), len(labels))
        return np.array([*free, self.label_fit(labelled, labels), accuracy])

    @cached_property
    def _graph(self) -> tuple[Array, Array]:
        """The rows as unit points, and each averaged along their neighbour graph."""
        smooth = points = unit(self.coordinates)
        edges = averaging(_neighbours(points, constants.GRAPH_NEIGHBOURS), np.ones(1), len(points))
        edges = edges + edges.T
        for _ in range(constants.FIT_STEPS):
            smooth = edges @ smooth / edges.sum(axis=1)[:, None]
        return points, smooth


def leave_one_out(
    rows: Array, targets: Array, ridges: Iterable[float], intercept: bool = False
) -> Iterator[Array]:
    """Each row's ridge prediction from the others, for each ridge in turn.

    With an ``intercept``, the rows must be centred.
    """
    rows = rows.astype(np.float64)
    wide = len(rows) <= rows.shape[1]
    values, vectors = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
    values = np.maximum(values, 0)
    modes = vectors * np.sqrt(values) if wide else rows @ vectors
    loadings, squares = modes.T @ targets, modes**2
    for ridge in ridges:
        fitted = modes @ (loadings / (values + ridge)[:, None]) + intercept * targets.mean(axis=0)
        leverage = squares @ (1 / (values + ridge)) + intercept / len(rows)
        yield targets - (targets - fitted) / (1 - leverage)[:, None]


def _neighbours(points: Array, count: int) -> Array:
    return nearest(points, points, count + 1)[:, 1:]


def _one_hot(labels: Array) -> FloatArray:
    return np.asarray(labels[:, None] == np.unique(labels), np.float64)
