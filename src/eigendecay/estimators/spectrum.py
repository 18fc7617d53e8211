"""The covariance spectrum of a set of features."""

from collections.abc import Iterable
from functools import cached_property, reduce
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import FloatArray, column_names, finite, matrix, row_blocks
from eigendecay.estimators.moments import Moments
from eigendecay.theory.spectrum import PowerLaw, fit_power_law, nesum, rankme

EPSILON_32, EPSILON_64 = 2.0**-23, 2.0**-52


class Spectrum:
    """Eigenvalues of the features' covariance, and measures of how fast they decay.

    With ``standardize``, each column first gets unit variance, as in He & Ozay's experiments.
    Spectra of shards add up to the spectrum of the whole. The decomposition runs on first use.

    >>> X = np.array([[2.0, 0.0], [-2.0, 0.0], [0.0, 1.0], [0.0, -1.0]])
    >>> Spectrum.from_features(X, standardize=False).eigenvalues
    array([2. , 0.5])
    >>> (Spectrum.from_features(X[:1]) + Spectrum.from_features(X[1:])).rank
    2
    """

    def __init__(self, moments: Moments, standardize: bool = True) -> None:
        self.moments = moments
        self.standardize = standardize

    @classmethod
    def from_features(cls, X: ArrayLike, standardize: bool = True) -> Self:
        """The spectrum of ``X`` (rows, features), which may be a memory map of any length."""
        return cls(Moments.of(X), standardize)

    @classmethod
    def from_batches(cls, batches: Iterable[ArrayLike], standardize: bool = True) -> Self:
        """The spectrum of all the rows of ``batches``, which are read once."""
        parts = map(Moments.of, batches)
        if (first := next(parts, None)) is None:
            raise ValueError("batches has no rows")
        return cls(reduce(Moments.__add__, parts, first), standardize)

    def __add__(self, other: Self) -> Self:
        if other.standardize != self.standardize:
            raise ValueError("cannot merge a standardised spectrum with one that is not")
        return type(self)(self.moments + other.moments, self.standardize)

    def __repr__(self) -> str:
        return (
            f"Spectrum(rank={self.rank} of {len(self.mean)}, nesum={self.nesum:.4g}, "
            f"beta={self.beta:.3g}, rankme={self.rankme:.4g})"
        )

    @property
    def mean(self) -> FloatArray:
        return self.moments.mean

    @cached_property
    def scaling(self) -> FloatArray:
        """What each centred column is multiplied by. It is 0 for a constant column."""
        varies = self._variance > self._rounding
        spread = np.sqrt(np.where(varies, self._variance, 1.0)) if self.standardize else 1.0
        return np.where(varies, 1 / spread, 0.0)

    @property
    def eigenvalues(self) -> FloatArray:
        """One for each feature, largest first. Those that rounding alone could explain are 0."""
        return self._modes[0]

    @property
    def eigenvectors(self) -> FloatArray:
        """Orthonormal columns, in the order of ``eigenvalues``."""
        return self._modes[1]

    @property
    def rank(self) -> int:
        return int(np.count_nonzero(self.eigenvalues))

    @property
    def nesum(self) -> float:
        """The trace over the top eigenvalue (He & Ozay, Definition 4.1)."""
        return nesum(self.eigenvalues)

    @property
    def power_law(self) -> PowerLaw:
        """The fitted exponent, its range and quality, and Definition 2.1's constants."""
        return fit_power_law(self.eigenvalues)

    @property
    def beta(self) -> float:
        return self.power_law.beta

    @cached_property
    def rankme(self) -> float:
        """RankMe of the features as given: its definition neither centres nor scales them."""
        squares = np.linalg.eigvalsh(self.moments.covariance + np.outer(self.mean, self.mean))
        resolved = squares > np.sqrt(len(squares)) * EPSILON_64 * squares[-1]
        return rankme(np.sqrt(np.where(resolved, squares, 0.0)))

    @cached_property
    def axes(self) -> FloatArray:
        """The map from centred features to principal coordinates: (features, rank)."""
        return self.scaling[:, None] * self.eigenvectors[:, : self.rank]

    def project(self, X: ArrayLike) -> FloatArray:
        """The principal coordinates of ``X``, of shape (rows, rank)."""
        rows = matrix("X", X)
        if rows.shape[1] != len(self.mean):
            raise ValueError(f"X has {rows.shape[1]} features, the spectrum {len(self.mean)}")
        self.moments.check_columns(column_names(X))
        out = np.empty((len(rows), self.rank))
        for block in row_blocks(rows):
            np.matmul(finite("X", rows[block], block.start) - self.mean, self.axes, out=out[block])
        return out

    @property
    def _variance(self) -> FloatArray:
        return self.moments.scatter.diagonal() / self.moments.count

    @property
    def _rounding(self) -> FloatArray:
        """The most variance that rounding to the input's format can give each column."""
        return (self.moments.epsilon / 2) ** 2 * (self._variance + self.mean**2)

    @cached_property
    def _modes(self) -> tuple[FloatArray, FloatArray]:
        n, d = self.moments.count, len(self.mean)
        values, vectors = np.linalg.eigh(
            self.moments.covariance * self.scaling * self.scaling[:, None]
        )
        # A mode is null below the rounding of the stored values along it, at the upper edge of a
        # noise spectrum, plus the error of the arithmetic that made them and of ours.
        stored = (self._rounding * self.scaling**2) @ vectors**2 * (1 + np.sqrt(d / n)) ** 2
        arithmetic = min(self.moments.epsilon, EPSILON_32) ** 2 + EPSILON_64
        values[values <= stored + max(d, 32) * arithmetic * abs(values[-1])] = 0.0
        order = np.argsort(-values, kind="stable")
        return values[order], vectors[:, order]
