"""PostMan-Pat as a scikit-learn transformer."""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from eigendecay.arrays import Array, FloatArray, untensored
from eigendecay.estimators.spectrum.covariance import Spectrum
from eigendecay.estimators.spectrum.gains import safe_gains
from eigendecay.estimators.spectrum.mapping import mapped, mapped_in_single
from eigendecay.theory.pmp import check_settings


@dataclass
class _Map:
    """The fitted map. It is formed on first use, so a run of ``partial_fit`` decomposes once."""

    spectrum: Spectrum
    beta: float
    base_rank: int

    @cached_property
    def factors(self) -> tuple[FloatArray, ...]:
        """Matrices whose product is the map: two thin ones at a low rank, or else the map."""
        spectrum, directions = self.spectrum, self.spectrum.directions
        gains = safe_gains(spectrum, self.beta, self.base_rank)
        if 2 * spectrum.rank < len(directions):
            return spectrum.axes * gains, directions.T
        half = directions * np.sqrt(gains)
        return (spectrum.scaling[:, None] * (half @ half.T),)


class PMP(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Give features a power-law spectrum (He & Ozay, Algorithm 1 and Proposition 5.1).

    The first ``base_rank`` eigenvalues stay, and rank ``i`` beyond them gets
    ``lambda_r (r / i) ** beta``. Directions with no variance beyond rounding map to zero. With
    fewer than two rows per feature, the smallest eigenvalues are too low to be true of new rows,
    so their directions are amplified less than the formula asks.

    Parameters
    ----------
    beta : the exponent. 0 whitens the tail, and large values collapse it.
    base_rank : the rank ``r``, counted from 1, at which the power law is anchored.
    standardize : whether each column first gets unit variance. Columns are always centred.
    keep_outliers : whether rows far from all the others count. By default they are left out of the
        fit, and an ``OutlierWarning`` names them.

    Attributes
    ----------
    spectrum_ : the ``Spectrum`` of the rows seen, before the map.
    mean_, matrix_ : ``transform(X)`` is ``(X - mean_) @ matrix_``.

    >>> X = np.random.default_rng(0).normal(size=(100, 4))
    >>> Z = PMP(beta=1.0, base_rank=1).fit_transform(X)
    >>> eigenvalues = Spectrum.from_features(Z, standardize=False).eigenvalues
    >>> (eigenvalues[0] / eigenvalues).round(6)
    array([1., 2., 3., 4.])
    """

    def __init__(
        self,
        beta: float = 1.0,
        base_rank: int = 10,
        standardize: bool = True,
        *,
        keep_outliers: bool = False,
    ) -> None:
        self.beta = beta
        self.base_rank = base_rank
        self.standardize = standardize
        self.keep_outliers = keep_outliers

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn the map from unlabelled rows. A memory map is read in blocks."""
        self._map = _Map(self._spectrum(X, reset=True), self.beta, self.base_rank)
        _ = self._map.factors
        return self

    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        """Add rows, as if ``fit`` had seen all so far. Outliers are judged within each batch."""
        fitted = self.__sklearn_is_fitted__()
        spectrum = self._spectrum(X, reset=not fitted)
        if fitted:
            spectrum = self.spectrum_ + spectrum
        self._map = _Map(spectrum, self.beta, self.base_rank)
        return self

    def transform(self, X: ArrayLike) -> Array:
        """The mapped rows: float32 for float16 and float32 input, and otherwise float64."""
        check_is_fitted(self)
        rows = validate_data(self, untensored(X), reset=False, ensure_all_finite=False)
        factors, mean = self._map.factors, self._map.spectrum.mean
        if rows.dtype not in (np.float16, np.float32):
            return mapped(rows, factors, mean)
        quick = mapped_in_single(rows, factors, mean)
        return mapped(rows, factors, mean, np.float32) if quick is None else quick

    @property
    def spectrum_(self) -> Spectrum:
        check_is_fitted(self)
        return self._map.spectrum

    @property
    def mean_(self) -> FloatArray:
        return self.spectrum_.mean

    @property
    def matrix_(self) -> FloatArray:
        check_is_fitted(self)
        return reduce(np.matmul, self._map.factors)

    def _spectrum(self, X: ArrayLike, reset: bool) -> Spectrum:
        check_settings(self.beta, self.base_rank)
        rows = validate_data(self, untensored(X), reset=reset, ensure_all_finite=False)
        return Spectrum.from_features(rows, self.standardize, keep_outliers=self.keep_outliers)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_map")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
