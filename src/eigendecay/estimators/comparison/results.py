"""What a comparison returns, and where its curves cross."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, pairwise, zip_longest

import numpy as np

from eigendecay.arrays import FloatArray, IntArray
from eigendecay.estimators.task import Task

TIED = 0.005  # Errors that differ by less than this share count as equal.


@dataclass(frozen=True)
class Curves:
    """One ``kernel``, after PMP at exponent ``beta`` unless that is None.

    ``preprocessing`` says whether the rows were standardised, centred or used as given, and
    whether any was clipped. Errors are squared and summed over outputs. Accuracies are None for
    real-valued targets. ``task`` is the first fold's estimate, and ``ridge`` the median over the
    folds.
    """

    beta: float | None
    ridge: float
    task: Task = field(repr=False)
    sizes: IntArray
    predicted_error: FloatArray
    observed_error: FloatArray
    observed_stderr: FloatArray
    predicted_accuracy: FloatArray | None
    observed_accuracy: FloatArray | None
    kernel: str = "linear"
    preprocessing: str = "standardised"

    @property
    def name(self) -> str:
        """What was done, such as ``"ntk depth 2, standardised, PMP beta 1"``."""
        pmp = "" if self.beta is None else f", PMP beta {self.beta:g}"
        return f"{self.kernel}, {self.preprocessing}{pmp}"

    @property
    def worst_gap(self) -> float:
        """The largest relative distance of the predicted error from the observed."""
        return float(np.abs(self.predicted_error / self.observed_error - 1).max())


@dataclass(frozen=True)
class Crossing:
    """The curve named ``before`` has the lower error up to a size, and ``after`` from there.

    That size is ``predicted`` by the theory and ``observed`` in the fits. It is None if those
    curves do not cross.
    """

    before: str
    after: str
    predicted: float | None
    observed: float | None


def crossings(curves: Sequence[Curves]) -> list[Crossing]:
    """Where each pair of curves crosses, by rising size, interpolated between the measured sizes.

    A crossing counts only if each curve is ahead by at least 0.5% on its own side.
    """
    found = []
    for pair in combinations(curves, 2):
        if not np.array_equal(pair[0].sizes, pair[1].sizes):
            raise ValueError("the curves must have the same sizes")
        for one, other in (pair, pair[::-1]):
            predicted = _overtaken(one.sizes, one.predicted_error, other.predicted_error)
            observed = _overtaken(one.sizes, one.observed_error, other.observed_error)
            found += [
                Crossing(one.name, other.name, *at) for at in zip_longest(predicted, observed)
            ]
    return sorted(found, key=lambda crossing: crossing.predicted or crossing.observed or 0)


def _overtaken(sizes: IntArray, one: FloatArray, other: FloatArray) -> Iterator[float]:
    """The sizes at which ``one`` rises above ``other``."""
    with np.errstate(invalid="ignore"):
        gap = 2 * (one - other) / (one + other)
    for start, stop in pairwise(np.flatnonzero(np.abs(gap) >= TIED)):
        if gap[start] < 0 < gap[stop]:
            i = start + np.argmax(gap[start:] > 0) - 1
            yield float(np.exp(np.interp(0, gap[i : i + 2], np.log(sizes[i : i + 2]))))
