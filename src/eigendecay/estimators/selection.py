"""The record of what a classifier tried, what it chose and why."""

from dataclasses import dataclass, field

import numpy as np

from eigendecay.arrays import FloatArray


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
    against them. ``accuracy`` is the whole model's on the ``held_out`` rows; it is None without
    any, and a little hopeful, since the same rows made the choice.
    """

    reason: str
    chosen: tuple[Candidate, ...]
    shares: tuple[float, ...]
    graph_share: float
    held_out: int
    accuracy: float | None
    candidates: tuple[Candidate, ...] = field(repr=False)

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


def explain(
    chosen: tuple[Candidate, ...],
    shares: tuple[float, ...],
    graph_share: float,
    tried: int,
    held_out: int,
    accuracy: float | None,
) -> str:
    """A sentence on what was chosen, and why."""
    best = chosen[0]
    parts = [
        "the spectrum as it is" if best.beta is None else f"exponent {best.beta:g}",
        f"ridge {best.ridge:.2g}",
        f"the {best.loss} loss",
    ]
    what = f"Chose {parts[0]}, {parts[1]} and {parts[2]}"
    if len(chosen) > 1:
        what += f", with a {shares[1]:.0%} share for the {chosen[1].loss} loss"
    if best.pull:
        what += f", on rows moved {best.pull:.0%} of the way to their unlabelled neighbours"
    if graph_share:
        what += f", and gave the neighbour graph {graph_share:.0%} of the vote"
    if accuracy is None:
        return f"{what}: no class has two different rows to validate on, so the prior decided."
    return (
        f"{what}: of {tried} settings, it had the best Brier score on {held_out} held-out labels "
        f"once weighed with the prior ({accuracy:.1%} correct)."
    )
