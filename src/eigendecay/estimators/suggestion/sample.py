"""Choosing among a sample of the pool that is small enough to compare all pairs."""

import warnings

import numpy as np

from eigendecay.arrays import Array, IntArray, row_blocks
from eigendecay.estimators import constants
from eigendecay.estimators.classifier.calibration import softmax
from eigendecay.estimators.classifier.graph import Graph
from eigendecay.estimators.classifier.neighbours import unit
from eigendecay.estimators.classifier.pool import Pool, standardised
from eigendecay.estimators.classifier.probe import Probe
from eigendecay.estimators.spectrum.outliers import OutlierWarning
from eigendecay.estimators.suggestion.greedy import covering, farthest
from eigendecay.estimators.suggestion.progress import Progress

BASE_RANK = 10  # The paper's. The classifier's own depends on the number of classes.


class Sample:
    """The rows of ``X`` with the given ``numbers``, less any that are ``outliers`` among them."""

    def __init__(self, X: Array, numbers: IntArray, progress: Progress) -> None:
        self.progress, self.examples = progress, X[progress.labelled]
        self.pool = Pool(X[numbers]).admitting(self.examples, progress.labels)
        self.outliers = numbers[self.pool.spectrum.outliers]
        self.numbers = np.delete(numbers, self.pool.spectrum.outliers)
        self.rows = self.pool.sample(len(numbers))

    def picks(self, count: int) -> IntArray:
        """The numbers of up to ``count`` rows that have not been seen."""
        taken = np.isin(self.numbers, self.progress.seen)
        free = np.flatnonzero(~taken)
        if len(free) < 2 or not self.pool.spectrum.rank:
            return self.numbers[free[:count]]
        graph, count = Graph(self.pool, BASE_RANK), min(count, len(free))
        exploring = round(count * exploring_share(self.progress.counts))
        near = free[self._cover(graph, free, count - exploring)]
        if not exploring:
            return self.numbers[near]
        taken[near] = True
        # Averaging pulls a stray row back among the others, and leaves a group of them far out.
        # The graph ignores lengths, which are all that shows a class lying beyond another.
        lengths = np.linalg.norm(standardised(self.pool.spectrum, self.rows) @ graph.lens, axis=1)
        far = farthest(graph.smooth * lengths[:, None], taken, exploring)
        return self.numbers[np.append(near, far)]

    def _cover(self, graph: Graph, free: IntArray, count: int) -> IntArray:
        """Places in ``free`` of rows that stand for all or, given labels, for the doubtful."""
        # The classifier will learn from a row as it is. The classes of the rows that it stands
        # for show better once those are averaged along the graph.
        own, averaged = unit(graph.points @ graph.whitener), graph.nodes[free].T
        if len(self.progress.counts) > 1:
            beliefs = unit(self._probabilities())
            second, first = np.partition(beliefs[free], -2, axis=1)[:, -2:].T
            weights = (second / first) ** constants.SUGGEST_DOUBT_POWER
            # A labelled row did not settle the doubt that is left around it.
            settled = np.setdiff1d(self.progress.seen, self.progress.labelled)
        else:
            beliefs, weights = np.ones((len(own), 1), np.float32), np.ones(len(free), np.float32)
            settled = self.progress.seen
        theirs = beliefs[free].T

        def similarity(rows: IntArray) -> Array:
            out = np.empty((len(rows), len(free)), np.float32)
            for block in row_blocks(out, 2**20):
                np.exp(own[rows[block]] @ averaged, out=out[block])
                if len(theirs) > 1:  # Rows stand for those in doubt between the same classes.
                    out[block] *= beliefs[rows[block]] @ theirs
            return out

        covered = similarity(np.flatnonzero(np.isin(self.numbers, settled))).max(axis=0, initial=0)
        return covering(similarity(free), covered, weights, count)

    def _probabilities(self) -> Array:
        """The classifier's, at a fixed spread of logits. Doubtful rows upset its calibration."""
        model = Probe(class_weight="balanced")  # Or a rare class would hardly ever be in doubt.
        with warnings.catch_warnings(action="ignore", category=OutlierWarning):
            model.fit(self.examples, self.progress.labels, self.pool)
        scores = model.decision_function(self.rows)
        logits = np.column_stack([np.zeros(len(scores)), scores]) if scores.ndim == 1 else scores
        scale = constants.SUGGEST_SPREAD / (logits.std(axis=1).mean() or 1)
        return softmax(logits * scale, axis=1).astype(np.float32)


def exploring_share(counts: IntArray) -> float:
    """The share of a round that looks for missed classes, from the labels' ``counts`` per class.

    It grows with the share of labels that are alone in their class, which is Good and Turing's
    estimate of how much of the pool belongs to classes not yet seen.

    >>> exploring_share(np.array([50, 50])) < exploring_share(np.array([50, 49, 1]))
    True
    """
    if len(counts) < 2:
        return constants.SUGGEST_MOST_EXPLORING if len(counts) else 0.0
    unseen = float(np.count_nonzero(counts == 1) / counts.sum())
    share = constants.SUGGEST_LEAST_EXPLORING + constants.SUGGEST_EXPLORING_GAIN * unseen
    return min(share, constants.SUGGEST_MOST_EXPLORING)
