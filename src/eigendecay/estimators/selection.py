"""The record of what a classifier tried, what it chose and why."""

from dataclasses import dataclass, field

import numpy as np

from eigendecay.arrays import FloatArray, IntArray

GUESSING = (
    "On held-out labels, the model may be no better than guessing. Check that the labels belong to "
    "these rows. If they do, more labels or another encoder are needed."
)
TOO_NEAT = (
    "The labels are easier to learn than real classes usually are on such a pool. If they include "
    "a model's predictions, or cover only its surest rows, the estimate is too high: expect the "
    "lower end of the interval. If they are true labels of ordinary rows, the estimate stands."
)


@dataclass(frozen=True)
class Candidate:
    """One setting, and how it did on held-out labels. Both figures are None if there were none.

    ``beta`` is None where the spectrum is left alone. ``pull`` is how far each labelled row
    moves towards its unlabelled neighbours before it is scaled to unit length, and None where
    the rows are used as they are. ``brier`` is the score that is compared: lower is better.
    """

    loss: str
    beta: float | None
    ridge: float
    pull: float | None
    accuracy: float | None = None
    brier: float | None = None


@dataclass(frozen=True)
class Selection:
    """``chosen`` holds the best candidate of each loss in use, and ``shares`` their weights.

    The first has the larger share. ``graph_share`` is the weight of the pool's neighbour graph
    against them. ``accuracy`` estimates the model's accuracy on the pool, however the labelled
    rows were chosen, and ``accuracy_interval`` is its 80% interval. Both are None if no rows could
    be ``held_out``. ``reason`` says all this in plain sentences, and ``candidates``
    lists every setting that was tried.

    ``outcomes`` has each held-out row's label and prediction, as places among the ``class_count``
    classes. ``graph_gain`` is the accuracy that ``propagate`` would add, if that was tried.
    """

    reason: str
    chosen: tuple[Candidate, ...]
    shares: tuple[float, ...]
    graph_share: float
    held_out: int
    accuracy: float | None
    candidates: tuple[Candidate, ...] = field(repr=False)
    accuracy_interval: tuple[float, float] | None = None
    outcomes: tuple[tuple[int, int], ...] = field(default=(), repr=False)
    class_count: int = 0
    graph_gain: float | None = None

    @property
    def doubts(self) -> tuple[str, ...]:
        """The lines of ``reason`` that warn against trusting the model or its ``accuracy``."""
        return tuple(line for line in self.reason.splitlines() if line in (GUESSING, TOO_NEAT))

    @property
    def guessing(self) -> bool:
        """Whether the model may be no better than guessing on the held-out labels."""
        return GUESSING in self.doubts

    @property
    def too_neat(self) -> bool:
        """Whether the labels are so easy to learn that they may be a model's predictions."""
        return TOO_NEAT in self.doubts

    @property
    def confusion(self) -> IntArray:
        """Counts of the held-out rows, by label (down) and prediction (across)."""
        counts = np.zeros((self.class_count, self.class_count), np.int64)
        np.add.at(counts, tuple(self._outcomes), 1)
        return counts

    @property
    def recall(self) -> FloatArray:
        """The share of each class's held-out rows that were found. It is NaN if there are none."""
        labels, found = self._outcomes
        rows = np.bincount(labels, minlength=self.class_count)
        hits = np.bincount(labels[labels == found], minlength=self.class_count)
        return np.asarray(hits / np.where(rows, rows, np.nan))

    @property
    def balanced_accuracy(self) -> float | None:
        """The mean recall of the classes that have held-out rows, or None if there are none."""
        return float(np.nanmean(self.recall)) if self.outcomes else None

    @property
    def _outcomes(self) -> IntArray:
        return np.array(self.outcomes, np.int64).reshape(-1, 2).T

    def table(
        self, loss: str | None = None, score: str = "accuracy"
    ) -> tuple[list[float | None], list[float], FloatArray]:
        """Exponents, ridges and the held-out ``"accuracy"`` or ``"brier"`` (exponents, ridges).

        It shows the chosen loss by default, at the chosen pull. Cells not tried are NaN.
        """
        loss = loss or self.chosen[0].loss
        pull = next((c.pull for c in self.chosen if c.loss == loss), self.chosen[0].pull)
        tried = [c for c in self.candidates if c.loss == loss]
        betas = sorted({c.beta for c in tried}, key=lambda beta: -1 if beta is None else beta)
        ridges = sorted({c.ridge for c in tried})
        cells = np.full((len(betas), len(ridges)), np.nan)
        for c in sorted(tried, key=lambda c: c.pull == pull):
            cells[betas.index(c.beta), ridges.index(c.ridge)] = getattr(c, score)
        return betas, ridges, cells
