"""Whether features have collapsed to a point or to a line.

It is judged before standardising, which would blow a collapsed encoder's noise up to full rank.
"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from eigendecay.arrays import Array, FloatArray
from eigendecay.estimators.spectrum.moments import Moments

COLLAPSED_SPREAD, COLLAPSED_NESUM = 0.01, 1.5
LEAST_ROWS = 30
# The share of the columns that may be in other units than the rest.
ODD_COLUMNS = 0.05

Shape = Literal["point", "line"]


def collapsed_to(spread: float, nesum: float, rows: int, supervised: bool) -> Shape | None:
    """What features have collapsed to, if they have. Two classes or a few rows may lie on a line.

    ``spread`` is the rows' variance once they have unit length, and ``nesum`` is unstandardised.

    >>> collapsed_to(spread=0.4, nesum=1.1, rows=1000, supervised=False)
    'line'
    """
    if spread < COLLAPSED_SPREAD and rows > 1:
        return "point"
    if nesum < COLLAPSED_NESUM and rows >= LEAST_ROWS and not supervised:
        return "line"
    return None


def cause(moments: Moments, any_units: bool, supervised: bool) -> str | None:
    """How features have collapsed, in words.

    With ``any_units``, the collapse must also show without the few largest columns.
    """
    whole = _Extent.of(moments, np.ones(len(moments.mean), bool))
    shape = collapsed_to(whole.spread, whole.nesum, moments.count, supervised)
    if shape and any_units:
        rest = _Extent.of(moments, _ordinary(moments.variance) & _ordinary(np.abs(moments.mean)))
        if not collapsed_to(rest.spread, rest.nesum, moments.count, supervised):
            return None
    if shape == "point":
        return (
            f"the rows are nearly identical (their variance is {100 * whole.spread:.2g}% of their "
            "mean squared length)"
        )
    return shape and f"one direction holds {1 / whole.nesum:.0%} of the unstandardised variance"


def split_by_two_classes(rows: Array, labels: Array) -> bool:
    """Whether there are two classes, and the gap between them makes most of a line's variance."""
    classes, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    if len(classes) != 2 or len(rows) < LEAST_ROWS:
        return False
    step = -(-len(rows) // 4096)
    first, second = (rows[np.flatnonzero(codes == k)[::step]].astype(np.float64) for k in (0, 1))
    shares = counts / len(rows)
    between = shares.prod() * np.square(first.mean(axis=0) - second.mean(axis=0)).sum()
    within = shares @ [first.var(axis=0).sum(), second.var(axis=0).sum()]
    return bool(between > (between + within) / COLLAPSED_NESUM / 2)


@dataclass(frozen=True)
class _Extent:
    """The rule's two measures on some columns. Rows are cut to unit length in the mean square."""

    spread: float
    nesum: float

    @classmethod
    def of(cls, moments: Moments, columns: Array) -> Self:
        variance, mean = moments.variance[columns].sum(), moments.mean[columns]
        if not variance:
            return cls(0.0, 0.0)
        return cls(float(variance / (variance + mean @ mean)), 1 / _top_share(moments, columns))


def _top_share(moments: Moments, columns: Array) -> float:
    """The top eigenvalue over the trace, by power iteration.

    It is never too high. Near a collapse each step at least halves the error, so there it is exact.
    """
    trace, root = moments.count * moments.variance[columns].sum(), moments.root
    vector, share = np.random.default_rng(0).normal(size=len(columns)) * columns, 1.0
    for _ in range(30):
        image = root.T @ (root @ vector) if moments.scatter is None else moments.scatter @ vector
        image = image * columns / trace
        vector = image / (share := float(np.linalg.norm(image)))
    return share


def _ordinary(sizes: FloatArray) -> Array:
    """Which columns are not among the few largest."""
    odd = min(1 + int(ODD_COLUMNS * len(sizes)), len(sizes) - 1)
    return np.asarray(sizes <= np.sort(sizes)[-1 - odd])
