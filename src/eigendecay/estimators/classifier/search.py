"""Choosing the exponent, ridge and loss from a prior and from held-out labels.

A candidate's cost is minus the log of its prior, plus a misfit from its held-out Brier score.
With one label a class the prior decides, and with many it hardly counts. The search starts at
the prior's mode and walks along each setting for as long as the cost falls.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from eigendecay.arrays import Array, FloatArray, IntArray
from eigendecay.estimators.classifier.calibration import ONE_ROW_SPREAD, brier, sharpness
from eigendecay.estimators.classifier.folds import FOLDS
from eigendecay.estimators.classifier.neighbours import unit
from eigendecay.estimators.classifier.pool import safe_gains
from eigendecay.estimators.classifier.solvers import SOLVERS, Design
from eigendecay.estimators.selection import Candidate
from eigendecay.estimators.spectrum.covariance import Spectrum

T = TypeVar("T")

BETAS = (0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0)
RIDGES = tuple(2.0**power for power in range(-17, 8, 2))
PULLS = (None, 0.0, 1 / 3, 2 / 3)
# Beyond this many rows x features x classes, the ridge is searched at the first setting only,
# and later settings start from the best solution so far.
COSTLY = 2e9
TYPICAL_BETA = 1.5
TYPICAL_RIDGE = {"squared": 0.5, "logistic": 0.125}


@dataclass(frozen=True)
class Problem:
    """Labelled rows and their ``surroundings`` in principal coordinates, with their folds."""

    rows: Array
    surroundings: Array | None
    labels: IntArray
    classes: int
    train: Array
    spectrum: Spectrum
    base_rank: int

    @property
    def eigenvalues(self) -> FloatArray:
        return self.spectrum.eigenvalues[: self.spectrum.rank]

    @property
    def truth(self) -> IntArray:
        """The labels of the held-out rows, fold after fold."""
        return self.labels[np.nonzero(~self.train)[1]]

    def held_out(self, solutions: Array, rows: Array) -> Array:
        """Each fold's scores (classes, rows) on the rows that it did not see."""
        folds = zip(solutions, self.train, strict=True)
        return np.hstack([np.empty((self.classes, 0), "f4"), *(s @ rows[~t].T for s, t in folds)])


@dataclass(frozen=True)
class Head:
    """An affine map to logits, and the logits that its folds gave the held-out rows."""

    weights: Array
    intercept: Array
    held_out: Array

    def __add__(self, other: "Head") -> "Head":
        return Head(
            self.weights + other.weights,
            self.intercept + other.intercept,
            self.held_out + other.held_out,
        )

    def __mul__(self, factor: float) -> "Head":
        return Head(self.weights * factor, self.intercept * factor, self.held_out * factor)

    def calibrated(self, truth: IntArray, root: Array) -> "Head":
        """Scaled to fit the held-out rows or, without any, to the usual spread of logits.

        ``root`` is the features' deviations if they are uncorrelated, or else a matrix whose
        columns' outer products add up to their covariance.
        """
        if len(truth):
            return self * sharpness(self.held_out, truth)
        parts = self.weights * root if root.ndim == 1 else self.weights @ root
        return self * (ONE_ROW_SPREAD / (float(parts.var(axis=0).sum()) ** 0.5 or 1))


@dataclass(frozen=True)
class _Trial:
    cost: float
    candidate: Candidate
    design: Design
    gains: Array
    solutions: Array
    scores: Array


class Search:
    """Tries settings on ``problem``. A sequence of one value fixes that setting."""

    def __init__(
        self,
        problem: Problem,
        losses: Sequence[str],
        betas: Sequence[float | None],
        ridges: Sequence[float],
    ) -> None:
        self.problem, self.losses, self.ridges = problem, losses, ridges
        self.candidates: list[Candidate] = []
        self.best: dict[str, _Trial] = {}
        self._costs: dict[tuple[float | None, float | None], float] = {}
        self._truth = problem.truth
        # Neighbours help as much as a class's own rows are few.
        pulls = PULLS[:2] if problem.surroundings is None else PULLS
        self._typical_pull = (pulls[-1] or 0) * 20 / (20 + len(problem.rows) / problem.classes)
        beta, pull = min(betas, key=_beta_cost), min(pulls, key=self._pull_cost)
        self._visit(beta, pull)
        if len(self._truth):
            pull = _walk(pulls, pull, partial(self._visit, beta))
            _walk(betas, beta, lambda value: self._visit(value, pull))
            if len(betas) > 1:
                self._visit(None, pull)

    def blend(self) -> tuple[Head, tuple[Candidate, ...], tuple[float, ...]]:
        """The losses' best heads as one, with their candidates and shares, largest first."""
        heads = [self._head(loss) for loss in self.losses]
        if len(heads) == 1:
            return heads[0], (self.best[self.losses[0]].candidate,), (1.0,)
        share = share_of(heads[0].held_out, heads[1].held_out, self._truth, 0.6)
        head = heads[0] * (1 - share) + heads[1] * share
        ranked = sorted(zip((round(1 - share, 2), share), self.losses, strict=True), reverse=True)
        return (
            head.calibrated(self._truth, np.sqrt(self.problem.eigenvalues)),
            tuple(self.best[loss].candidate for weight, loss in ranked if weight),
            tuple(weight for weight, _ in ranked if weight),
        )

    def _head(self, loss: str) -> Head:
        """The loss's best candidate, refitted on all rows, as a map on principal coordinates."""
        trial, everything = self.best[loss], np.ones((1, len(self.problem.rows)), dtype=bool)
        start = trial.solutions.mean(axis=0, keepdims=True) if len(trial.solutions) else None
        solution = SOLVERS[loss](trial.design, everything, trial.candidate.ridge, start)[0]
        weights, intercept = trial.design.affine(solution)
        # A fit to all rows has wider scores than its folds, and is only a little more accurate.
        widening = (1 - 1 / FOLDS) ** -0.25
        head = Head(weights * trial.gains, intercept, trial.scores * widening)
        return head.calibrated(self._truth, np.sqrt(self.problem.eigenvalues))

    def _visit(self, beta: float | None, pull: float | None) -> float:
        """The least cost over losses and ridges, which share one decomposition."""
        if (beta, pull) in self._costs:
            return self._costs[beta, pull]
        problem, values = self.problem, self.problem.eigenvalues
        gains = safe_gains(problem.spectrum, beta, problem.base_rank)
        gains = (gains / np.sqrt(gains**2 @ values)).astype(np.float32)
        rows = examples = problem.rows * gains
        if pull and problem.surroundings is not None:
            examples = (1 - pull) * rows + pull * gains * problem.surroundings
        design = Design(rows if pull is None else unit(examples), problem.labels, problem.classes)
        points = design.embed(rows)
        prior = _beta_cost(beta) + self._pull_cost(pull)
        costly = rows.size * problem.classes > COSTLY
        trials: dict[tuple[str, float], _Trial] = {}

        def attempt(loss: str, ridge: float) -> float:
            if (loss, ridge) not in trials:
                near = [t for (name, _), t in trials.items() if name == loss]
                start = min(near, key=lambda t: t.cost).solutions if near else None
                if costly and not near and loss == "logistic" and loss in self.best:
                    start = design.imitating(self.best[loss].design, self.best[loss].solutions)
                cost = prior + _ridge_cost(loss, ridge)
                candidate = Candidate(loss, beta, ridge, pull)
                trials[loss, ridge] = self._try(candidate, cost, design, gains, points, start)
            return trials[loss, ridge].cost

        for loss in self.losses:
            ridge = min(self.ridges, key=partial(_ridge_cost, loss))
            ridge = self.best[loss].candidate.ridge if loss in self.best else ridge
            settled = costly and loss in self.best
            ridges = [ridge] if settled or not len(self._truth) else self.ridges
            _walk(ridges, ridge, partial(attempt, loss))
        return self._costs.setdefault((beta, pull), min(t.cost for t in trials.values()))

    def _try(
        self,
        setting: Candidate,
        cost: float,
        design: Design,
        gains: Array,
        points: Array,
        start: Array | None,
    ) -> _Trial:
        problem, truth, loss = self.problem, self._truth, setting.loss
        solutions = np.empty(0)
        if len(truth):
            solutions = SOLVERS[loss](design, problem.train, setting.ridge, start)
        scores = problem.held_out(solutions, points)
        if len(truth):
            score = brier(scores * sharpness(scores, truth), truth)
            accuracy = float(np.mean(scores.argmax(axis=0) == truth))
            setting = Candidate(loss, setting.beta, setting.ridge, setting.pull, accuracy, score)
            cost += _misfit(score, len(truth))
        trial = _Trial(cost, setting, design, gains, solutions, scores)
        self.candidates.append(setting)
        if loss not in self.best or cost < self.best[loss].cost:
            self.best[loss] = trial
        return trial

    def _pull_cost(self, pull: float | None) -> float:
        return (((pull or 0) - self._typical_pull) / 0.3) ** 2 / 2 + (pull is None)


def share_of(first: Array, second: Array, truth: IntArray, typical: float) -> float:
    """The best weight for the ``second`` of two sets of held-out logits, by the same cost."""

    def cost(share: float) -> float:
        prior = ((share - typical) / 0.3) ** 2 / 2
        if not len(truth):
            return prior
        scores = (1 - share) * first + share * second
        return prior + _misfit(brier(scores * sharpness(scores, truth), truth), len(truth))

    return min((0.0, 0.2, 0.4, 0.5, 0.6, 0.8, 1.0), key=cost)


def _misfit(score: float, rows: int) -> float:
    """Minus the log likelihood of errors of unknown size, counting one more row as a miss."""
    return rows / 2 * float(np.log(score + 2 / rows))


def _beta_cost(beta: float | None) -> float:
    return 1.0 if beta is None else ((beta - TYPICAL_BETA) / 0.7) ** 2 / 2


def _ridge_cost(loss: str, ridge: float) -> float:
    return float(np.log(ridge / TYPICAL_RIDGE[loss]) / 2) ** 2 / 2


def _walk(values: Sequence[T], start: T, cost: Callable[[T], float]) -> T:
    """Step from ``start`` to neighbouring values until neither is cheaper."""
    index = values.index(start)
    for step in (-1, 1):
        here = cost(values[index])
        while 0 <= index + step < len(values) and (there := cost(values[index + step])) < here:
            index, here = index + step, there
    return values[index]
