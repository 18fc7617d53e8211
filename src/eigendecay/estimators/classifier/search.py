"""Choosing the exponent, ridge and pull for each loss, from a prior and from held-out labels.

A candidate's cost is minus the log of its prior, plus a misfit from its held-out Brier score.
With one label per class the prior decides, and with many it hardly counts. The search starts at
the prior's mode and walks along each setting for as long as the cost falls.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from eigendecay.arrays import Array
from eigendecay.estimators.classifier.neighbours import unit
from eigendecay.estimators.classifier.priors import beta_cost, pull_cost, ridge_cost
from eigendecay.estimators.classifier.problem import Problem
from eigendecay.estimators.classifier.solvers import SOLVERS, Design
from eigendecay.estimators.selection import Candidate
from eigendecay.estimators.spectrum.gains import safe_gains

BETAS = (0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0)
RIDGES = tuple(2.0**power for power in range(-17, 8, 2))
PULLS = (None, 0.0, 1 / 3, 2 / 3)
# Beyond this many rows x features x classes, the ridge is searched at the first setting only,
# and later settings start from the best solution so far.
COSTLY = 2e9


@dataclass(frozen=True)
class Grid:
    """The values to search. A sequence of one value fixes that setting."""

    losses: Sequence[str] = tuple(SOLVERS)
    betas: Sequence[float | None] = BETAS
    ridges: Sequence[float] = RIDGES


@dataclass(frozen=True)
class Features:
    """The rows at one exponent and pull: a ``design`` to train on, and ``points`` to score."""

    beta: float | None
    pull: float | None
    gains: Array
    design: Design
    points: Array


@dataclass(frozen=True)
class Trial:
    """A candidate with its folds' ``solutions``, and their ``scores`` on the held-out rows."""

    cost: float
    candidate: Candidate
    features: Features
    solutions: Array
    scores: Array


class Search:
    """After ``run``, ``best`` has each loss's best trial and ``candidates`` all that were tried."""

    def __init__(self, problem: Problem, grid: Grid) -> None:
        self.problem, self.grid = problem, grid
        self.pulls = PULLS[:2] if problem.surroundings is None else PULLS
        self.costly = problem.rows.size * problem.classes > COSTLY
        self.candidates: list[Candidate] = []
        self.best: dict[str, Trial] = {}

    def run(self) -> None:
        betas, cost = self.grid.betas, cache(self._least_cost)
        beta, pull = min(betas, key=beta_cost), min(self.pulls, key=self._pull_cost)
        cost(beta, pull)
        if self.problem.held_out:
            pull = _walk(self.pulls, pull, lambda value: cost(beta, value))
            _walk(betas, beta, lambda value: cost(value, pull))
            if len(betas) > 1:
                cost(None, pull)

    def _least_cost(self, beta: float | None, pull: float | None) -> float:
        """Over losses and ridges, which share one decomposition."""
        features = self._features(beta, pull)
        return min(self._walk_ridges(features, loss) for loss in self.grid.losses)

    def _features(self, beta: float | None, pull: float | None) -> Features:
        problem = self.problem
        gains = safe_gains(problem.spectrum, beta, problem.base_rank)
        gains = (gains / np.sqrt(gains**2 @ problem.eigenvalues)).astype(np.float32)
        rows = examples = problem.rows * gains
        if pull and problem.surroundings is not None:
            examples = (1 - pull) * rows + pull * gains * problem.surroundings
        examples = rows if pull is None else unit(examples)
        design = Design(examples, problem.labels, problem.classes, problem.weights)
        return Features(beta, pull, gains, design, design.embed(rows))

    def _walk_ridges(self, features: Features, loss: str) -> float:
        """The least cost on a walk from the loss's best ridge so far."""
        earlier, trials = self.best.get(loss), list[Trial]()

        @cache
        def cost(ridge: float) -> float:
            start = min(trials, key=lambda trial: trial.cost).solutions if trials else None
            if self.costly and earlier and loss == "logistic":
                start = features.design.imitating(earlier.features.design, earlier.solutions)
            trials.append(self._try(features, loss, ridge, start))
            return trials[-1].cost

        typical = min(self.grid.ridges, key=partial(ridge_cost, loss))
        ridge = earlier.candidate.ridge if earlier else typical
        if self.problem.held_out and not (self.costly and earlier):
            ridge = _walk(self.grid.ridges, ridge, cost)
        return cost(ridge)

    def _try(self, features: Features, loss: str, ridge: float, start: Array | None) -> Trial:
        problem, held_out = self.problem, self.problem.held_out
        candidate = Candidate(loss, features.beta, ridge, features.pull)
        cost = beta_cost(features.beta) + self._pull_cost(features.pull) + ridge_cost(loss, ridge)
        solve = SOLVERS[loss]
        solutions = solve(features.design, problem.train, ridge, start) if held_out else np.empty(0)
        scores = problem.fold_scores(solutions, features.points)
        if held_out:
            brier = held_out.brier(scores * held_out.sharpness(scores))
            candidate = replace(candidate, accuracy=held_out.accuracy(scores), brier=brier)
            cost += held_out.misfit(brier)
        trial = Trial(cost, candidate, features, solutions, scores)
        self.candidates.append(candidate)
        if loss not in self.best or cost < self.best[loss].cost:
            self.best[loss] = trial
        return trial

    def _pull_cost(self, pull: float | None) -> float:
        labels_per_class = float(self.problem.weights.sum()) / self.problem.classes
        return pull_cost(pull, self.pulls[-1] or 0, labels_per_class)


def _walk[T](values: Sequence[T], start: T, cost: Callable[[T], float]) -> T:
    """Step from ``start`` to neighbouring values until neither is cheaper."""
    index = values.index(start)
    for step in (-1, 1):
        here = cost(values[index])
        while 0 <= index + step < len(values) and (there := cost(values[index + step])) < here:
            index, here = index + step, there
    return values[index]
