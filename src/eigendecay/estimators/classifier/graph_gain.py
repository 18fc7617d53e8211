"""What the neighbour graph would add to a linear model, from a trial on a sample of the pool."""

from collections.abc import Mapping

from eigendecay.estimators.classifier.blend import blend_graph
from eigendecay.estimators.classifier.calibration import softmax
from eigendecay.estimators.classifier.graph import Graph, Votes
from eigendecay.estimators.classifier.pool import Pool
from eigendecay.estimators.classifier.prior_shift import pool_logits, prior_shift
from eigendecay.estimators.classifier.problem import Head, Problem
from eigendecay.estimators.selection import Candidate
from eigendecay.estimators.threads import threads_for

NODES = 3000
MOST_LABELS = NODES // 2


def graph_gain(
    problem: Problem, linear: Head, chosen: Mapping[Candidate, float], pool: Pool
) -> float | None:
    """The rise in calibrated confidence on the pool, which is steadier than in held-out accuracy.

    It is None if nothing calibrates the two models, or the labels would fill the trial's graph.
    """
    if not problem.held_out or len(problem.labels) > MOST_LABELS:
        return None

    def confidence(head: Head, votes: Votes | None) -> float:
        logits = pool_logits(head, votes, pool)
        logits += prior_shift(logits, problem)[0][:, None]
        return float(softmax(logits).max(axis=0).mean())

    graph = Graph(pool, problem.base_rank, NODES)
    with threads_for(graph.nodes, problem.classes):
        head, votes, _ = blend_graph(problem, linear, graph, chosen)
    return confidence(head, votes) - confidence(linear, None)
