"""The covariance spectrum of a set of features."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, reduce
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import (
    Array,
    FloatArray,
    IntArray,
    check_columns,
    column_names,
    feature_matrix,
    matrix,
)
from eigendecay.estimators.spectrum.batches import regrouped
from eigendecay.estimators.spectrum.collapse import cause
from eigendecay.estimators.spectrum.mapping import mapped
from eigendecay.estimators.spectrum.moments import Moments
from eigendecay.estimators.spectrum.outliers import Fence, report
from eigendecay.estimators.spectrum.thin_svd import thin_svd
from eigendecay.estimators.threads import threads_for
from eigendecay.theory.spectrum import PowerLaw, fit_power_law, nesum, rankme

EPSILON_32, EPSILON_64 = 2.0**-23, 2.0**-52


class Spectrum:
    """Eigenvalues of the features' covariance, and measures of how fast they decay.

    With ``standardize``, each column first gets unit variance, as in He & Ozay's experiments.
    Spectra of shards add up to the spectrum of the whole. The decomposition runs on first use.
    Set the attribute ``supervised`` for features that were trained to separate two classes. They
    rightly lie on a line, so that then does not count as ``collapsed``.

    >>> X = np.array([[2.0, 0.0], [-2.0, 0.0], [0.0, 1.0], [0.0, -1.0]])
    >>> Spectrum.from_features(X, standardize=False).eigenvalues
    array([2. , 0.5])
    >>> (Spectrum.from_features(X[:1]) + Spectrum.from_features(X[1:])).rank
    2
    """

    supervised = False

    def __init__(self, moments: Moments, standardize: bool = True) -> None:
        self.moments = moments
        self.standardize = standardize

    @classmethod
    def from_features(
        cls, X: ArrayLike, standardize: bool = True, *, keep_outliers: bool = False
    ) -> Self:
        """The spectrum of ``X`` (rows, features), which may be a memory map of any length.

        Rows far from all the others are left out, and an ``OutlierWarning`` names them.
        """
        moments = _screened(X, keep_outliers)
        report("X", moments.outliers)
        return cls(moments, standardize)

    @classmethod
    def from_batches(
        cls, batches: Iterable[ArrayLike], standardize: bool = True, *, keep_outliers: bool = False
    ) -> Self:
        """The spectrum of all the rows of ``batches``, which are read once.

        Outliers are judged among consecutive batches of a few thousand rows together.
        """
        parts = (
            replace(_screened(rows, keep_outliers), columns=columns)
            for rows, columns in regrouped(batches)
        )
        if (first := next(parts, None)) is None:
            raise ValueError("batches has no rows")
        moments = reduce(Moments.__add__, parts, first)
        report("batches", moments.outliers)
        return cls(moments, standardize)

    def __add__(self, other: Self) -> Self:
        if other.standardize != self.standardize:
            raise ValueError("cannot merge a standardised spectrum with one that is not")
        total = type(self)(self.moments + other.moments, self.standardize)
        total.supervised = self.supervised or other.supervised
        return total

    def __repr__(self) -> str:
        return (
            f"Spectrum(rank={self.rank} of {len(self.mean)}, nesum={self.nesum:.4g}, "
            f"beta={self.beta:.3g}, rankme={self.rankme:.4g}{', collapsed' * self.collapsed})"
        )

    @property
    def collapsed(self) -> bool:
        """Whether the rows lie near one point or one line, by the rule that ``pretrain`` uses.

        If so, a standardised spectrum may describe mere noise. ``collapse`` has the cause.

        >>> noise = np.random.default_rng(0).normal(size=(200, 8))
        >>> Spectrum.from_features(noise).collapsed, Spectrum.from_features(noise + 50).collapsed
        (False, True)
        """
        return self.collapse is not None

    @property
    def collapse(self) -> str | None:
        """How the features have collapsed, in words, or None if they have not.

        Either their variance is under 1% of their mean squared length or, from 30 rows, their
        unstandardised NESum is under 1.5. With ``standardize``, that must also hold without the
        largest 5% of the columns, which may be in other units.
        """
        return cause(self.moments, self.standardize, self.supervised)

    @property
    def outliers(self) -> IntArray:
        """The numbers, from 0, of the rows that were left out."""
        return self.moments.outliers

    @property
    def mean(self) -> FloatArray:
        """Each column's."""
        return self.moments.mean

    @cached_property
    def scaling(self) -> FloatArray:
        """What each centred column is multiplied by. It is 0 for a constant column."""
        variance = self.moments.variance
        varies = variance > self._rounding
        spread = np.sqrt(np.where(varies, variance, 1.0)) if self.standardize else 1.0
        return np.where(varies, 1 / spread, 0.0)

    @cached_property
    def eigenvalues(self) -> FloatArray:
        """One for each feature, largest first. Those that rounding alone could explain are 0."""
        values = None if "_modes" in vars(self) else self._values_alone()
        values = self._modes[0] if values is None else values
        return np.concatenate([values, np.zeros(len(self.mean) - len(values))])

    @cached_property
    def eigenvectors(self) -> FloatArray:
        """Orthonormal columns, in the order of ``eigenvalues``."""
        if self.moments.scatter is not None:
            return self._modes[1]
        rest = np.linalg.qr(self.directions, "complete")[0][:, self.rank :]
        return np.hstack([self.directions, rest])

    @property
    def directions(self) -> FloatArray:
        """The eigenvectors that are not null: (features, rank)."""
        return self._modes[1][:, : self.rank]

    @property
    def rank(self) -> int:
        """The number of eigenvalues that are not null."""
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
        """The fitted exponent: infinite at rank one, and NaN at rank zero."""
        return self.power_law.beta

    @cached_property
    def rankme(self) -> float:
        """RankMe of the features as given: its definition neither centres nor scales them."""
        moments = self.moments
        if moments.scatter is None:
            root = np.vstack([moments.root / np.sqrt(moments.count), self.mean])
            second = root @ root.T
        else:
            second = moments.scatter / moments.count + np.outer(self.mean, self.mean)
        squares = _eigenvalues(second)
        resolved = squares > np.sqrt(len(self.mean)) * EPSILON_64 * squares[-1]
        return rankme(np.sqrt(np.where(resolved, squares, 0.0)))

    @cached_property
    def axes(self) -> FloatArray:
        """The map from centred features to principal coordinates: (features, rank)."""
        return self.scaling[:, None] * self.directions

    def project(self, X: ArrayLike) -> FloatArray:
        """The principal coordinates of ``X``, of shape (rows, rank)."""
        rows = matrix("X", X)
        if rows.shape[1] != len(self.mean):
            raise ValueError(f"X has {rows.shape[1]} features, the spectrum {len(self.mean)}")
        check_columns(self.moments.columns, column_names(X))
        return mapped(rows, [self.axes], self.mean)

    @cached_property
    def _rounding(self) -> FloatArray:
        """The most variance that rounding to the input's format can give each column."""
        return (self.moments.epsilon / 2) ** 2 * (self.moments.variance + self.mean**2)

    def _scaled(self) -> FloatArray:
        """The covariance of the scaled columns or, from few rows, a root of it."""
        moments = self.moments
        if moments.scatter is None:
            return np.asarray(moments.root * (self.scaling / np.sqrt(moments.count)))
        covariance = moments.scatter / moments.count
        covariance *= self.scaling
        covariance *= self.scaling[:, None]
        return np.asarray(covariance)

    def _values_alone(self) -> FloatArray | None:
        """The eigenvalues in half the time, or None if only its vector can tell one from null."""
        scaled = self._scaled()
        values = _eigenvalues(scaled @ scaled.T if self.moments.scatter is None else scaled)
        rounding = (self._rounding * self.scaling**2)[self.scaling > 0]
        live = self._exceed(values, rounding.max(initial=0))
        if (self._exceed(values, rounding.min(initial=np.inf)) & ~live).any():
            return None
        return values[live][::-1]

    def _exceed(self, values: FloatArray, rounding: FloatArray | float) -> Array:
        """Which eigenvalues are not null, given the ``rounding`` of the stored values along them.

        That counts at the upper edge of a noise spectrum. To it comes the error of the arithmetic
        that made the values, and of ours.
        """
        n, d = self.moments.count, len(self.mean)
        arithmetic = max(d, 32) * (min(self.moments.epsilon, EPSILON_32) ** 2 + EPSILON_64)
        floor = rounding * (1 + np.sqrt(d / n)) ** 2 + arithmetic * values.max(initial=0)
        return np.asarray(values > floor)

    @cached_property
    def _modes(self) -> tuple[FloatArray, FloatArray]:
        """Eigenvalues and their vectors. From few rows, there are no more of them than rows."""
        with threads_for(scaled := self._scaled()):
            if self.moments.scatter is None:
                values, vectors, _ = thin_svd(scaled, len(self.mean) * EPSILON_64)
            else:
                values, vectors = np.linalg.eigh(scaled)
        values[~self._exceed(values, (self._rounding * self.scaling**2) @ vectors**2)] = 0.0
        order = np.argsort(-values, kind="stable")
        return values[order], vectors[:, order]


def _screened(X: ArrayLike, keep_outliers: bool) -> Moments:
    rows = feature_matrix("X", X)
    moments = Moments.of(rows, fence=None if keep_outliers else Fence.around(rows))
    return replace(moments, columns=column_names(X))


def _eigenvalues(symmetric: FloatArray) -> Array:
    with threads_for(symmetric):
        return np.linalg.eigvalsh(symmetric)
