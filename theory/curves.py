"""Learning curves of ridge regression (Bordelon et al., 2020; He & Ozay, Equations 16 to 19)."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import FloatArray, check_working_array, nonnegative, row_blocks
from eigendecay.theory.checks import checked_task, multiplicities_of, number
from eigendecay.theory.implicit_equation import solve

# Within these limits, every square that the solver takes stays in the range of float64.
MAX_SIZE = 1e30
NEGLIGIBLE = 1e-120  # below this share of the top eigenvalue, an eigenvalue or a ridge is 0

BLOCK_ELEMENTS = 2**16


@dataclass(frozen=True, eq=False)
class LearningCurve:
    """The expected squared ``error`` against the clean target, summed over outputs, at ``sizes``.

    ``t`` and ``gamma`` are those of Equations 18 and 19. ``learnt`` and ``mode_error`` have a
    column for each eigenvalue, in the order given. With multiplicities, a column of ``mode_error``
    is the total over that eigenvalue's modes.
    """

    sizes: FloatArray
    error: FloatArray
    t: FloatArray
    gamma: FloatArray
    _spectrum: FloatArray = field(repr=False)  # in units of the largest trace of an eigenvalue
    _w: FloatArray = field(repr=False)  # S / (ridge + t), in the same units
    _power: FloatArray = field(repr=False)
    _noise: float = field(repr=False)
    _counts: FloatArray = field(repr=False)

    @cached_property
    def learnt(self) -> FloatArray:
        """``L_i``, the share of each mode that the mean predictor recovers: (sizes, modes)."""
        table = self._empty("learnt")
        for rows in row_blocks(table, BLOCK_ELEMENTS):
            table[rows] = self._shares(rows)[0]
        return table

    @cached_property
    def mode_error(self) -> FloatArray:
        """``mu_i^2 (1 - L_i)^2 + L_i^2 (error + noise) / S``, of shape (sizes, modes).

        Equation 17 has the same sum, but charges the variance to the modes that cause it. It
        lands in the modes that are being fitted.
        """
        table = self._empty("mode_error")
        variance = (self.error + self._noise) / np.where(self.sizes > 0, self.sizes, 1.0)
        for rows in row_blocks(table, BLOCK_ELEMENTS):
            learnt, left = self._shares(rows)
            fitted = np.where(learnt > 0, variance[rows, None], 0.0)
            table[rows] = self._power * left**2 + learnt**2 * self._counts * fitted
        return table

    def _empty(self, name: str) -> FloatArray:
        check_working_array(name, sizes=len(self.sizes), modes=len(self._spectrum))
        return np.empty((len(self.sizes), len(self._spectrum)))

    def _shares(self, rows: slice) -> tuple[FloatArray, FloatArray]:
        """``L`` and ``1 - L``, each to full precision."""
        with np.errstate(invalid="ignore", divide="ignore"):
            odds = np.where(self._spectrum > 0, self._w[rows, None] * self._spectrum, 0.0)
            return 1 / (1 + 1 / odds), 1 / (1 + odds)


def learning_curve(
    eigenvalues: ArrayLike,
    target_power: ArrayLike,
    sizes: ArrayLike,
    ridge: float = 1.0,
    noise: ArrayLike = 0.0,
    *,
    multiplicities: ArrayLike | None = None,
) -> LearningCurve:
    """The predicted error of ridge regression on each number ``S`` of labelled rows in ``sizes``.

    ``error = (sum(mu_i^2 (1 - L_i)^2) + noise g) / (1 - g)``, where ``g = sum(L_i^2) / S`` and
    ``L_i = S lambda_i / (ridge + t + S lambda_i)``, with ``t`` from Equation 18.

    ``eigenvalues`` are the ``lambda_i``, in any order. ``target_power`` is ``mu_i^2`` in the same
    order, of shape (modes,) or (modes, outputs); power on a zero eigenvalue is never learnt.
    ``ridge`` is the paper's ``sigma^2`` and may be 0. ``noise`` is the label-noise variance of each
    output; add it to ``error`` to compare with noisy test labels. With no ridge and ``S`` equal to
    the rank, noise makes the error infinite.

    ``multiplicities`` says how many modes share each eigenvalue, from 1 up to 1e308, at no extra
    cost. ``target_power`` is then the total over those modes.

    >>> learning_curve([1.0, 1.0], [1.0, 0.0], sizes=[1], ridge=0).mode_error
    array([[0.375, 0.125]])
    >>> learning_curve([1.0], [1.0], [25e19], ridge=0, multiplicities=[10**21]).error.round(12)
    array([0.75])
    """
    given, powers, noises = checked_task(eigenvalues, target_power, noise)
    power, variance = powers.sum(axis=1), float(noises.sum())
    S = np.array(nonnegative("sizes", sizes), ndmin=1)
    if S.ndim != 1 or (S > MAX_SIZE).any():
        raise ValueError(f"sizes must be a flat list of numbers up to {MAX_SIZE:g}")

    counts = multiplicities_of(given, multiplicities)
    unit = float((given * counts).max()) or 1.0
    live = given > NEGLIGIBLE * unit
    spectrum = np.where(live, given / unit, 0.0)
    # No size learns the other modes, but there may be enough of them to act as a ridge.
    dust = 0.0 if multiplicities is None else float(given[~live] @ counts[~live]) / unit
    penalty = min(number("ridge", ridge) / unit, 1 / NEGLIGIBLE) + dust
    penalty = penalty if penalty >= NEGLIGIBLE else 0.0
    found = solve(spectrum[live], counts[live], power[live], S, penalty)
    if given[~live].any() and (found.w * NEGLIGIBLE > 1e-20).any():
        raise ValueError(
            f"with so small a ridge, these sizes learn eigenvalues under {NEGLIGIBLE:g} of the "
            "largest, which float64 cannot follow: use a larger ridge or smaller sizes"
        )

    excess = found.bias + power[~live].sum() + variance * found.g
    with np.errstate(divide="ignore", over="ignore"):
        error = excess / np.where(excess > 0, found.one_minus_g, 1.0)
        t, gamma = (found.t + dust) * unit, found.gamma * unit * unit
    return LearningCurve(S, error, t, gamma, spectrum, found.w, power, variance, counts)
