"""One fit of the classifier, step by step."""

from dataclasses import dataclass

import numpy as np

from eigendecay.arrays import Array, FloatArray, row_blocks
from eigendecay.estimators.classifier.blend import blend_graph, blend_losses
from eigendecay.estimators.classifier.examples import Examples
from eigendecay.estimators.classifier.graph import Graph, Votes
from eigendecay.estimators.classifier.novelty import Novelty
from eigendecay.estimators.classifier.pool import Pool
from eigendecay.estimators.classifier.problem import Head, Problem
from eigendecay.estimators.classifier.reason import reason
from eigendecay.estimators.classifier.search import Grid, Search
from eigendecay.estimators.selection import Candidate, Selection
from eigendecay.estimators.spectrum.covariance import Spectrum
from eigendecay.estimators.spectrum.mapping import mapped
from eigendecay.estimators.threads import threads_for


@dataclass(frozen=True)
class Fitted:
    """All that a fit learns. Two classes have one row of ``coef``: the second's log odds."""

    coef: FloatArray
    intercept: FloatArray
    votes: Votes | None
    eigenvalues: FloatArray
    base_rank: int
    selection: Selection
    novelty: Novelty | None

    def scores(self, rows: Array) -> FloatArray:
        """One column for each row of ``coef``."""
        out = mapped(rows, [self.coef.T])
        out += self.intercept
        if self.votes is not None:
            for block in row_blocks(rows, 2**20):
                votes = self.votes(rows[block])
                out[block] += np.diff(votes) if len(self.coef) == 1 else votes
        return out

    def logits(self, rows: Array) -> FloatArray:
        scores = self.scores(rows)
        return np.column_stack([np.zeros(len(rows)), scores]) if len(self.coef) == 1 else scores


def fit_classifier(given: Examples, grid: Grid, propagate: bool = False) -> Fitted:
    """Search the ``grid``, blend the best of each loss and perhaps the graph, and record why."""
    problem = Problem.of(given)
    search = Search(problem, grid)
    with threads_for(problem.rows, problem.classes):
        search.run()
        head, chosen = blend_losses(problem, search.best)

    votes, graph_share = None, 0.0
    if propagate:
        graph = _graph(given.pool, problem.base_rank)
        with threads_for(graph.nodes, problem.classes):
            head, votes, graph_share = blend_graph(problem, head, graph, chosen)

    coef, intercept = _on_raw_features(head, problem.spectrum)
    selection = _selection(problem, head, chosen, graph_share, tuple(search.candidates))
    eigenvalues = problem.spectrum.eigenvalues
    novelty = Novelty.of(
        problem, given.pool.sample(1000) if isinstance(given.pool, Pool) else given.X
    )
    return Fitted(coef, intercept, votes, eigenvalues, problem.base_rank, selection, novelty)


def _graph(pool: Pool | Spectrum, base_rank: int) -> Graph:
    if isinstance(pool, Spectrum):
        raise ValueError("propagate=True needs the pool's rows, and a Spectrum has none")
    return pool.kept(("graph", base_rank), lambda: Graph(pool, base_rank))


def _on_raw_features(head: Head, spectrum: Spectrum) -> tuple[FloatArray, FloatArray]:
    coef = head.weights * spectrum.scaling
    intercept = head.intercept - coef @ spectrum.mean
    return (np.diff(coef, axis=0), np.diff(intercept)) if len(coef) == 2 else (coef, intercept)


def _selection(
    problem: Problem,
    head: Head,
    chosen: dict[Candidate, float],
    graph_share: float,
    tried: tuple[Candidate, ...],
) -> Selection:
    held_out = problem.held_out
    return Selection(
        reason=reason(problem, head, chosen, graph_share, len(tried)),
        chosen=tuple(chosen),
        shares=tuple(chosen.values()),
        graph_share=graph_share,
        held_out=len(held_out),
        accuracy=held_out.accuracy(head.scores) if held_out else None,
        candidates=tried,
    )
