"""Classifying with the pool's neighbour graph.

Rows are averaged along the graph, which removes much of what varies within a class. The pool is
whitened, so the directions that survive the averaging stand out, and the classifier is fitted to
the averaged rows. A new row joins the graph through its nearest rows of the pool.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigendecay.arrays import Array, IntArray
from eigendecay.estimators import constants
from eigendecay.estimators.classifier.calibration import softmax, spread
from eigendecay.estimators.classifier.neighbours import averaging, nearest, unit
from eigendecay.estimators.classifier.pool import Pool, search_lens, standardised
from eigendecay.estimators.classifier.problem import Head, Problem
from eigendecay.estimators.classifier.solvers import SOLVERS, Design
from eigendecay.estimators.selection import Candidate
from eigendecay.estimators.spectrum.covariance import Spectrum

MOST_NODES = 100_000


@dataclass(frozen=True)
class Votes:
    """What a model keeps of the graph: its nodes, and the logits that each lends to new rows."""

    mean: Array
    lens: Array
    points: Array
    balance: Array
    logits: Array

    def __call__(self, rows: Array) -> Array:
        queries = ((rows - self.mean) @ self.lens).astype(np.float32)
        return np.asarray(_links(queries, self.points, self.balance) @ self.logits)


class Graph:
    """The pool's nearest-neighbour graph, and its rows averaged along it."""

    def __init__(self, pool: Pool, base_rank: int, most_nodes: int = MOST_NODES) -> None:
        self.spectrum = pool.spectrum
        self.lens = search_lens(pool.spectrum, base_rank, max(constants.GRAPH_RANK, 2 * base_rank))
        points = standardised(pool.spectrum, pool.sample(most_nodes)) @ self.lens
        self.length = float(np.linalg.norm(points, axis=1).mean())
        self.points = points = unit(points)
        found = nearest(points, points, min(constants.GRAPH_NEIGHBOURS + 1, len(points)))[:, 1:]
        edges = averaging(found, _by_rank(found), len(points))
        edges = edges + edges.T
        # Balancing gives every node the same total weight, so hubs do not spread their class.
        self.balance = np.ones(len(points), np.float32)
        for _ in range(10):
            self.balance = np.sqrt(self.balance / (edges @ self.balance))
        walk = (edges * (1 / (edges @ self.balance))[:, None] * self.balance).tocsr()
        values, vectors = np.linalg.eigh(points.T @ points / len(points))
        self.whitener = vectors / np.sqrt(values + constants.GRAPH_WHITENING_FLOOR * values.mean())
        white = self.smooth = points @ self.whitener
        for _ in range(constants.GRAPH_STEPS):
            self.smooth = walk @ self.smooth
            self.smooth += white * (constants.GRAPH_RESTART / (1 - constants.GRAPH_RESTART))
            self.smooth *= 1 - constants.GRAPH_RESTART
        self.nodes = unit(self.smooth)

    def head(self, problem: Problem, chosen: Mapping[Candidate, float]) -> Head:
        """A map on averaged rows, learnt with the ``chosen`` losses in their shares."""
        queries = problem.standardised @ self.lens
        own = queries @ self.whitener / self.length
        examples = unit(
            _links(queries, self.points, self.balance) @ self.smooth + constants.GRAPH_RESTART * own
        )
        # A held-out row must look like a new one, which is not its own neighbour.
        around = _links(queries, self.points, self.balance, strangers=True) @ self.smooth
        tests = np.column_stack([_mixed(own, around), np.ones(len(own))])

        def fit(rows: Array, used: Array) -> Array:
            design = Design(rows, problem.labels[used], problem.classes, problem.weights[used])
            everything = np.ones((1, len(rows)), dtype=bool)
            solutions = (SOLVERS[c.loss](design, everything, c.ridge)[0] for c in chosen)
            maps = (np.column_stack(design.affine(s)).astype(np.float32) for s in solutions)
            parts = (s * m / spread(m[:, :-1]) for s, m in zip(chosen.values(), maps, strict=True))
            return np.asarray(sum(parts))

        def fit_twice(used: Array) -> Array:
            """Label the pool, then move each row towards the centre of its class there."""
            rows, labels = examples[used], problem.labels[used]
            scores = fit(rows, used)[:, :-1] @ self.nodes.T
            centres = unit(
                softmax(scores * (constants.GRAPH_LABEL_SPREAD / spread(scores))) @ self.nodes
            )
            weights = (constants.GRAPH_CENTRE_ROWS / np.bincount(labels)[labels, None]).astype(
                np.float32
            )
            return fit(unit(rows + weights * centres[labels]), used)

        folds = np.array([fit_twice(used) for used in problem.train])
        whole = fit_twice(np.ones(len(own), dtype=bool))
        head = Head(whole[:, :-1], whole[:, -1], problem.fold_scores(folds, tests))
        some = slice(None, None, len(self.points) // 1000 + 1)
        usual = _mixed(self.points[some] @ self.whitener, self.smooth[some])
        return head.calibrated(problem.held_out, usual.T / np.sqrt(len(usual)))

    def split(self, head: Head) -> tuple[Head, Votes]:
        """The part of the head that acts on a standardised row, and its neighbours' votes."""
        own = (
            head.weights @ (self.lens @ self.whitener).T * (constants.GRAPH_OWN_SHARE / self.length)
        )
        logits = (self.smooth @ head.weights.T * (1 - constants.GRAPH_OWN_SHARE)).astype(np.float32)
        lens = self.spectrum.scaling[:, None] * self.lens
        votes = Votes(self.spectrum.mean, lens, self.points, self.balance, logits)
        return Head(own, head.intercept, head.scores), votes


def joint_logits(head: Head, votes: Votes | None, spectrum: Spectrum, rows: Array) -> Array:
    """The head's logits (classes, rows) on raw rows, with any votes of their neighbours."""
    logits = head.weights.astype(np.float32) @ standardised(spectrum, rows).T
    logits += head.intercept[:, None]
    return np.asarray(logits if votes is None else logits + votes(rows).T)


def _mixed(own: Array, around: Array) -> Array:
    return constants.GRAPH_OWN_SHARE * own + (1 - constants.GRAPH_OWN_SHARE) * around


def _by_rank(found: IntArray) -> Array:
    return 1 / np.arange(1, found.shape[1] + 1, dtype=np.float32)


def _links(queries: Array, points: Array, balance: Array, strangers: bool = False) -> Any:
    """Weights from each query to its nearest points. ``strangers`` skips a query's own copy."""
    found = nearest(queries, points, min(constants.GRAPH_NEIGHBOURS + strangers, len(points)))
    if strangers:
        is_node = np.einsum("ij,ij->i", unit(queries), points[found[:, 0]]) > 1 - 1e-5
        found = np.where(is_node[:, None], found[:, 1:], found[:, :-1])
    weights = _by_rank(found) * balance[found]
    return averaging(found, weights / weights.sum(axis=1, keepdims=True), len(points))
