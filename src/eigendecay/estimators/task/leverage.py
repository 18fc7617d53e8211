"""How far rows of unequal leverage move a learning curve from the Gaussian theory's.

The theory gives every row the same posterior variance ``t``. A real row with a small ``t`` is
fitted with a large dual weight, the more so the smaller the ridge, and adds variance that the
theory misses. Two cases can be solved: that variance stays among similar rows, as in separate
clusters, or it reaches all rows, as when they differ only in length. Data lies between, and the
correction takes their geometric mean. Both agree with the theory on Gaussian features, and with
the leave-one-out error at the sample's own size.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eigendecay.arrays import FloatArray
from eigendecay.theory.leave_one_out import LeftOut

# Degrees of freedom per training row: 0 with endless rows, and 1 with no ridge.
LOADS = np.array([0.0, 0.3, 0.55, 0.75, 0.9, 1.0])
NEAR_PEAK = 0.25  # Below this 1 - g, the correction fades: the theory places the peak better.


@dataclass(frozen=True, eq=False)
class Correction:
    """The log of a factor on the theory's error, at each effective ridge ``z`` and in `LOADS`."""

    z: FloatArray
    table: FloatArray

    @classmethod
    def measure(
        cls, rows: LeftOut, z: FloatArray, df: FloatArray, df2: FloatArray, bias: FloatArray
    ) -> Self:
        """``df``, ``df2`` and ``bias`` are the theory's sums of ``L``, ``L^2`` and lost power."""
        n = rows.error.shape[1]
        variance = _Variance(rows, df, df2)
        level = rows.error.mean(axis=1) / bias / variance.factor(np.minimum(df / n, 1))
        factors = [level * variance.factor(np.full(len(z), u)) * (1 - u * df2 / df) for u in LOADS]
        return cls(z, np.log(factors).T)

    def at(self, z: FloatArray, load: FloatArray) -> FloatArray:
        """The factor at each pair. Beyond the measured ridges, it keeps its last value."""
        where = np.log(np.clip(z, self.z[0], self.z[-1]))
        columns = np.array([np.interp(where, np.log(self.z), column) for column in self.table.T])
        weights = np.array([np.interp(load, LOADS, unit) for unit in np.eye(len(LOADS))])
        return np.asarray(np.exp((columns * weights).sum(axis=0)))


def few_rows_factor(sizes: FloatArray, load: FloatArray, g: FloatArray) -> FloatArray:
    """Leverages also differ by chance, which matters on a few dozen rows.

    Least squares has ``S - 1`` where the theory has ``S`` rows. This is that term to first order,
    with the 1 scaled by ``g / load``, the mean share to which a mode is learnt.
    """
    return 1 + g**2 / np.maximum(load * sizes * np.maximum(1 - g, NEAR_PEAK), 1e-100)


class _Variance:
    """The error over its bias, as a function of the load. The theory has ``1 / (1 - g)``."""

    def __init__(self, rows: LeftOut, df: FloatArray, df2: FloatArray) -> None:
        self.n, self.df, self.df2 = rows.error.shape[1], df, df2
        self.odds, spare = np.maximum(rows.odds, 1e-30), 1 / (1 + rows.odds)
        self.mean_odds = 1 / spare.mean(axis=1) - 1
        self.local = self.n * _mean(rows.gain / (1 + rows.gain)) / df
        # How much of a common variance each row receives, and how much it passes on.
        scale = self.n * _mean(rows.gain * (1 + rows.gain) * spare**2)
        self.reach = rows.gain / np.sqrt(np.maximum(scale, 1e-300))[:, None]
        bias = rows.error / (1 + rows.gain)
        self.source = self.reach * bias * (_mean(self.reach) / _mean(bias))[:, None]

    def factor(self, load: FloatArray) -> FloatArray:
        g = load * self.df2 / self.df
        duals = 1 / ((self.mean_odds * (1 - load))[:, None] + load[:, None] * self.odds)
        squares = duals**2
        scale = load * self.df / _mean(duals * self.odds) ** 2
        made = scale * np.einsum("ij,ij->i", self.source, squares) / self.n
        fed_back = scale * np.einsum("ij,ij,ij->i", self.reach, self.reach, squares) / self.n

        def near(ours: FloatArray) -> FloatArray:
            gap = (ours - g) * np.minimum((1 - g) / NEAR_PEAK, 1) ** 2
            return np.asarray(g + np.clip(gap, (g - 1) / 2, (1 - g) / 2))

        local = 1 / (1 - near(load * self.local))
        common = 1 + np.minimum(made, 2 * g) / (1 - near(fed_back))
        return np.asarray(np.sqrt(local * common))


def _mean(values: FloatArray) -> FloatArray:
    return np.asarray(values.mean(axis=1))
