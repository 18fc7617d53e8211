"""From the search's best trials to one calibrated head, and from that and the graph's to one."""

from collections.abc import Mapping

import numpy as np

from eigendecay.estimators import constants
from eigendecay.estimators.classifier.calibration import HeldOut
from eigendecay.estimators.classifier.folds import FOLDS
from eigendecay.estimators.classifier.graph import Graph, Votes
from eigendecay.estimators.classifier.priors import share_cost
from eigendecay.estimators.classifier.problem import Head, Problem
from eigendecay.estimators.classifier.search import Trial
from eigendecay.estimators.classifier.solvers import SOLVERS
from eigendecay.estimators.selection import Candidate

SHARES = (0.0, 0.2, 0.4, 0.5, 0.6, 0.8, 1.0)


def blend_losses(
    problem: Problem, best: Mapping[str, Trial]
) -> tuple[Head, dict[Candidate, float]]:
    """A head on standardised rows, and the candidates in it with their shares, largest first."""
    heads = {loss: _refitted(problem, trial) for loss, trial in best.items()}
    if len(heads) == 1:
        ((loss, head),) = heads.items()
        shares = {loss: 1.0}
    else:
        squared, logistic = heads["squared"], heads["logistic"]
        share = _share_of(squared, logistic, problem.held_out, constants.TYPICAL_LOGISTIC_SHARE)
        head = squared * (1 - share) + logistic * share
        head = head.calibrated(problem.held_out, np.sqrt(problem.eigenvalues))
        shares = {"squared": round(1 - share, 2), "logistic": share}
    ranked = sorted(filter(shares.get, shares), key=lambda loss: -shares[loss])
    chosen = {best[loss].candidate: shares[loss] for loss in ranked}
    return Head(head.weights @ problem.axes.T, head.intercept, head.scores), chosen


def blend_graph(
    problem: Problem, linear: Head, graph: Graph, chosen: Mapping[Candidate, float]
) -> tuple[Head, Votes | None, float]:
    """The head with the graph's own part added, its neighbours' votes, and its share."""
    held_out, other = problem.held_out, graph.head(problem, chosen)
    share = _share_of(linear, other, held_out, constants.TYPICAL_GRAPH_SHARE)
    if not share:
        return linear, None, share
    linear, other = linear * (1 - share), other * share
    factor = held_out.sharpness(linear.scores + other.scores) if held_out else 1.0
    own, votes = graph.split(other * factor)
    return linear * factor + own, votes, share


def _refitted(problem: Problem, trial: Trial) -> Head:
    """The trial's candidate fitted on all rows, as a map on principal coordinates."""
    design, candidate = trial.features.design, trial.candidate
    start = trial.solutions.mean(axis=0, keepdims=True) if len(trial.solutions) else None
    everything = np.ones((1, len(problem.rows)), dtype=bool)
    solution = SOLVERS[candidate.loss](design, everything, candidate.ridge, start)[0]
    weights, intercept = design.affine(solution)
    widening = (1 - 1 / FOLDS) ** -constants.WIDENING
    head = Head(weights * trial.features.gains, intercept, trial.scores * widening)
    return head.calibrated(problem.held_out, np.sqrt(problem.eigenvalues))


def _share_of(first: Head, second: Head, held_out: HeldOut, typical: float) -> float:
    """The best weight for the ``second`` head, by the search's cost."""

    def cost(share: float) -> float:
        if not held_out:
            return share_cost(share, typical)
        scores = (1 - share) * first.scores + share * second.scores
        brier = held_out.brier(scores * held_out.sharpness(scores))
        return share_cost(share, typical) + held_out.misfit(brier)

    return min(SHARES, key=cost)
