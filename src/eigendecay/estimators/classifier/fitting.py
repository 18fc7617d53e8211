"""One fit of the classifier, step by step."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from eigendecay.arrays import Array, FloatArray, row_blocks
from eigendecay.estimators.classifier.blend import blend_graph, blend_losses
from eigendecay.estimators.classifier.examples import Examples
from eigendecay.estimators.classifier.graph import Graph, Votes
from eigendecay.estimators.classifier.novelty import Novelty
from eigendecay.estimators.classifier.pool import Pool, standardised
from eigendecay.estimators.classifier.pool_accuracy import Estimate, Evidence
from eigendecay.estimators.classifier.prior_shift import prior_shift
from eigendecay.estimators.classifier.problem import Head, Problem
from eigendecay.estimators.classifier.reason import reason
from eigendecay.estimators.classifier.search import Grid, Search
from eigendecay.estimators.classifier.shares import is_mostly_labelled
from eigendecay.estimators.classifier.weights import (
    ClassWeight,
    checked_class_weight,
    weight_offsets,
)
from eigendecay.estimators.selection import Candidate, Selection
from eigendecay.estimators.spectrum.covariance import Spectrum
from eigendecay.estimators.spectrum.mapping import mapped
from eigendecay.estimators.threads import threads_for

COUNTED_ROWS = 3000
COUNTED_ROWS_PER_CLASS = 20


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
    class_shares: FloatArray | None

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


def fit_classifier(
    given: Examples, grid: Grid, propagate: bool = False, class_weight: ClassWeight = None
) -> Fitted:
    """Search the ``grid``, blend the best heads, shift them to the pool, and record why."""
    wanted = checked_class_weight(class_weight, given.classes)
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

    if isinstance(given.pool, Pool) and not is_mostly_labelled(problem.spectrum, problem.labels):
        problem, head = _shifted_to_pool(problem, head, votes, given.pool)
    balance = 1 / problem.shares if wanted is None else wanted
    preference, estimate = weight_offsets(balance * given.class_weights), None
    if held_out := problem.held_out:
        logits = partial(_logits, head, votes, problem.spectrum)
        estimate = Evidence.of(
            given, logits, held_out, head.scores, problem.shares, graph_share, preference
        ).estimate()
    head = head.shifted(preference)

    coef, intercept = _on_raw_features(head, problem.spectrum)
    selection = _selection(problem, head, chosen, graph_share, tuple(search.candidates), estimate)
    eigenvalues = problem.spectrum.eigenvalues
    novelty = Novelty.of(problem, given)
    return Fitted(
        coef, intercept, votes, eigenvalues, problem.base_rank, selection, novelty, problem.shares
    )


def _graph(pool: Pool | Spectrum, base_rank: int) -> Graph:
    if isinstance(pool, Spectrum):
        raise ValueError("propagate=True needs the pool's rows, and a Spectrum has none")
    return pool.kept(("graph", base_rank), lambda: Graph(pool, base_rank))


def _shifted_to_pool(
    problem: Problem, head: Head, votes: Votes | None, pool: Pool
) -> tuple[Problem, Head]:
    """The problem with the shares that the head finds in the pool, and the head for those."""
    rows = pool.sample(max(COUNTED_ROWS, COUNTED_ROWS_PER_CLASS * problem.classes))
    # Without held-out labels the probabilities are a guess, and as rough as from one label each.
    counts = np.bincount(problem.labels) if problem.held_out else np.ones(problem.classes, int)
    with threads_for(rows, problem.classes):
        logits = _logits(head, votes, pool.spectrum, rows)
        offsets, shares = prior_shift(logits, problem.shares, counts)
    return replace(problem, shares=shares), head.shifted(offsets)


def _logits(head: Head, votes: Votes | None, spectrum: Spectrum, rows: Array) -> Array:
    """Of shape (classes, rows)."""
    logits = head.weights.astype(np.float32) @ standardised(spectrum, rows).T
    logits += head.intercept[:, None]
    if votes is not None:
        logits += votes(rows).T
    return np.asarray(logits)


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
    estimate: Estimate | None,
) -> Selection:
    held_out = problem.held_out
    return Selection(
        reason=reason(problem, head, chosen, graph_share, len(tried), estimate),
        chosen=tuple(chosen),
        shares=tuple(chosen.values()),
        graph_share=graph_share,
        held_out=len(held_out),
        accuracy=estimate.accuracy if estimate else None,
        accuracy_interval=(estimate.low, estimate.high) if estimate else None,
        candidates=tried,
        outcomes=tuple(
            zip(held_out.labels.tolist(), head.scores.argmax(axis=0).tolist(), strict=True)
        ),
    )
