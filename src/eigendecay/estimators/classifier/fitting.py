"""One fit of the classifier, step by step."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from eigendecay.arrays import Array, FloatArray, row_blocks
from eigendecay.estimators.classifier.blend import blend_graph, blend_losses
from eigendecay.estimators.classifier.examples import Examples
from eigendecay.estimators.classifier.graph import Graph, Votes, joint_logits
from eigendecay.estimators.classifier.graph_gain import graph_gain
from eigendecay.estimators.classifier.novelty import Novelty
from eigendecay.estimators.classifier.pool import Pool
from eigendecay.estimators.classifier.pool_accuracy import Estimate, Evidence
from eigendecay.estimators.classifier.prior_shift import pool_logits, prior_shift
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
from eigendecay.estimators.spectrum.mapping import mapped, mapped_in_single
from eigendecay.estimators.threads import threads_for

# Logits closer than this are too close for float32 to say which is the larger.
CLOSE_CALL = 1e-3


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
        """One column for each row of ``coef``. The likeliest class is that found in float64."""
        quick = mapped_in_single(rows, [self.coef.T]) if self.votes is None else None
        if quick is None:
            return self._exact_scores(rows)
        # Whatever goes across a few classes is much faster if each class's scores are contiguous.
        out = quick.astype(np.float64, order="F" if len(self.coef) < 32 else "C")
        out += self.intercept
        close = _close_calls(out)
        for block in row_blocks(rows, 2**20):
            if len(chosen := close[block]):
                out[chosen] = self._exact_scores(rows[chosen])
        return out

    def _exact_scores(self, rows: Array) -> FloatArray:
        out = mapped(rows, [self.coef.T])
        out += self.intercept
        if self.votes is not None:
            for block in row_blocks(rows, 2**20):
                votes = self.votes(rows[block])
                out[block] += np.diff(votes) if len(self.coef) == 1 else votes
        return out

    def logits(self, rows: Array) -> FloatArray:
        scores = self.scores(rows)
        return np.vstack([np.zeros(len(rows)), scores.T]).T if len(self.coef) == 1 else scores


def _close_calls(scores: FloatArray) -> Array:
    """The numbers of the rows whose two likeliest classes are nearly tied."""
    if scores.shape[1] == 1:
        return np.flatnonzero(np.abs(scores) < CLOSE_CALL)
    leaders = scores > scores.max(axis=1, keepdims=True) - CLOSE_CALL
    return np.flatnonzero(leaders.sum(axis=1, dtype=np.uint16) > 1)


def fit_classifier(
    given: Examples,
    grid: Grid,
    propagate: bool = False,
    class_weight: ClassWeight = None,
    try_graph: bool = False,
) -> Fitted:
    """Search the ``grid``, blend the best heads, shift them to the pool, and record why."""
    wanted = checked_class_weight(class_weight, given.classes)
    problem = Problem.of(given)
    search = Search(problem, grid)
    with threads_for(problem.rows, problem.classes):
        search.run()
        head, chosen = blend_losses(problem, search.best)

    votes, graph_share, gain = None, 0.0, None
    if propagate:
        graph = _graph(given.pool, problem.base_rank)
        with threads_for(graph.nodes, problem.classes):
            head, votes, graph_share = blend_graph(problem, head, graph, chosen)

    if isinstance(given.pool, Pool) and not is_mostly_labelled(problem.spectrum, problem.labels):
        if try_graph and not propagate:
            gain = graph_gain(problem, head, chosen, given.pool)
        offsets, shares = prior_shift(pool_logits(head, votes, given.pool), problem)
        problem, head = replace(problem, shares=shares), head.shifted(offsets)
    balance = 1 / problem.shares if wanted is None else wanted
    preference, estimate = weight_offsets(balance * given.class_weights), None
    if held_out := problem.held_out:
        logits = partial(joint_logits, head, votes, problem.spectrum)
        estimate = Evidence.of(
            given, logits, held_out, head.scores, problem.shares, graph_share, preference
        ).estimate()
    head = head.shifted(preference)

    coef, intercept = _on_raw_features(head, problem.spectrum)
    tried = tuple(search.candidates)
    selection = _selection(problem, head, chosen, graph_share, gain, tried, estimate)
    eigenvalues = problem.spectrum.eigenvalues
    novelty = Novelty.of(problem, given)
    return Fitted(
        coef, intercept, votes, eigenvalues, problem.base_rank, selection, novelty, problem.shares
    )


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
    gain: float | None,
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
        class_count=problem.classes,
        graph_gain=gain,
        outcomes=tuple(
            zip(held_out.labels.tolist(), head.scores.argmax(axis=0).tolist(), strict=True)
        ),
    )
