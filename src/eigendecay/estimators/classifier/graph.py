"""Classifying with the pool's neighbour graph.

Rows are averaged along the graph, which removes much of what varies within a class. The pool is
whitened, so the directions that survive the averaging stand out, and the classifier is fitted to
the averaged rows. A new row joins the graph through its nearest rows of the pool.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigendecay.arrays import Array, IntArray
from eigendecay.estimators.classifier.calibration import softmax, spread
from eigendecay.estimators.classifier.neighbours import averaging, nearest, unit
from eigendecay.estimators.classifier.pool import Pool, search_lens, standardised
from eigendecay.estimators.classifier.search import Head, Problem
from eigendecay.estimators.classifier.solvers import SOLVERS, Design
from eigendecay.estimators.selection import Candidate

MOST_NODES = 100_000
RANK = 256
NEIGHBOURS = 15
RESTART = 0.08
STEPS = 10
OWN_SHARE = 0.3
# How many labelled rows a class's centre in the pool counts for.
CENTRE_ROWS = 3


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

    def __init__(self, pool: Pool, base_rank: int) -> None:
        self.spectrum = pool.spectrum
        self.lens = search_lens(pool.spectrum, base_rank, max(RANK, 2 * base_rank))
        points = standardised(pool.spectrum, pool.sample(MOST_NODES)) @ self.lens
        self.length = float(np.linalg.norm(points, axis=1).mean())
        self.points = points = unit(points)
        found = nearest(points, points, min(NEIGHBOURS + 1, len(points)))[:, 1:]
        edges = averaging(found, _by_rank(found), len(points))
        edges = edges + edges.T
        # Balancing gives every node the same total weight, so hubs do not spread their class.
        self.balance = np.ones(len(points), np.float32)
        for _ in range(10):
            self.balance = np.sqrt(self.balance / (edges @ self.balance))
        walk = (edges * (1 / (edges @ self.balance))[:, None] * self.balance).tocsr()
        values, vectors = np.linalg.eigh(points.T @ points / len(points))
        self.whitener = vectors / np.sqrt(values + 0.1 * values.mean())
        white = self.smooth = points @ self.whitener
        for _ in range(STEPS):
            self.smooth = walk @ self.smooth
            self.smooth += white * (RESTART / (1 - RESTART))
            self.smooth *= 1 - RESTART
        self.nodes = unit(self.smooth)

    def head(
        self, problem: Problem, rows: Array, chosen: Sequence[Candidate], shares: Sequence[float]
    ) -> Head:
        """A map on averaged rows, learnt from the standardised ``rows`` with the chosen losses."""
        queries = rows @ self.lens
        own = queries @ self.whitener / self.length
        examples = unit(_links(queries, self.points, self.balance) @ self.smooth + RESTART * own)
        # A held-out row must look like a new one, which is not its own neighbour.
        around = _links(queries, self.points, self.balance, strangers=True) @ self.smooth
        tests = np.column_stack([OWN_SHARE * own + (1 - OWN_SHARE) * around, np.ones(len(own))])

        def fit(rows: Array, labels: IntArray) -> Array:
            design, everything = Design(rows, labels, problem.classes), np.ones((1, len(rows)), "?")
            solutions = (SOLVERS[c.loss](design, everything, c.ridge)[0] for c in chosen)
            maps = (np.column_stack(design.affine(s)).astype(np.float32) for s in solutions)
            parts = (s * m / spread(m[:, :-1]) for s, m in zip(shares, maps, strict=True))
            return np.asarray(sum(parts))

        def fit_twice(used: Array) -> Array:
            """Label the pool, then move each row towards the centre of its class there."""
            rows, labels = examples[used], problem.labels[used]
            scores = fit(rows, labels)[:, :-1] @ self.nodes.T
            centres = unit(softmax(scores * (3 / spread(scores))) @ self.nodes)
            weights = (CENTRE_ROWS / np.bincount(labels)[labels, None]).astype(np.float32)
            return fit(unit(rows + weights * centres[labels]), labels)

        folds = np.array([fit_twice(used) for used in problem.train])
        whole = fit_twice(np.ones(len(rows), dtype=bool))
        head = Head(whole[:, :-1], whole[:, -1], problem.held_out(folds, tests))
        some = slice(None, None, len(self.points) // 1000 + 1)
        usual = OWN_SHARE * self.points[some] @ self.whitener + (1 - OWN_SHARE) * self.smooth[some]
        return head.calibrated(problem.truth, usual.T / np.sqrt(len(usual)))

    def split(self, head: Head) -> tuple[Array, Votes]:
        """The head's weights on a standardised row itself, and the votes of its neighbours."""
        own = head.weights @ (self.lens @ self.whitener).T * (OWN_SHARE / self.length)
        logits = (self.smooth @ head.weights.T * (1 - OWN_SHARE)).astype(np.float32)
        lens = self.spectrum.scaling[:, None] * self.lens
        return own, Votes(self.spectrum.mean, lens, self.points, self.balance, logits)


def _by_rank(found: IntArray) -> Array:
    return 1 / np.arange(1, found.shape[1] + 1, dtype=np.float32)


def _links(queries: Array, points: Array, balance: Array, strangers: bool = False) -> Any:
    """Weights from each query to its nearest points. ``strangers`` skips a query's own copy."""
    found = nearest(queries, points, min(NEIGHBOURS + strangers, len(points)))
    if strangers:
        is_node = np.einsum("ij,ij->i", unit(queries), points[found[:, 0]]) > 1 - 1e-5
        found = np.where(is_node[:, None], found[:, 1:], found[:, :-1])
    weights = _by_rank(found) * balance[found]
    return averaging(found, weights / weights.sum(axis=1, keepdims=True), len(points))
