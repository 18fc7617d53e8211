"""Each fold's rows, as the fits for each kernel and exponent."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigendecay.arrays import Array, FloatArray, IntArray, row_blocks
from eigendecay.estimators.comparison.clipping import clip_columns, clip_rows
from eigendecay.estimators.comparison.feature_fits import FeatureFits
from eigendecay.estimators.comparison.gram_fits import GramFits, after_pmp
from eigendecay.estimators.comparison.inputs import Rows
from eigendecay.estimators.comparison.kernels import LINEAR, PRECOMPUTED, KernelChoice, resolved
from eigendecay.estimators.spectrum.covariance import Spectrum
from eigendecay.estimators.spectrum.gains import safe_gains
from eigendecay.estimators.spectrum.moments import Moments
from eigendecay.estimators.task.gram import duplicates, refuse_duplicates

FOLDS = 4
MOST_APART = 2000  # Unlabelled rows join those that fit a kernel's PMP, up to this many in all.


@dataclass(frozen=True)
class Fold:
    """Row numbers: ``pool`` is trained on, ``apart`` fits PMP, and ``test`` is seen by neither.

    ``Y`` and ``Y_test`` are centred by ``prior``, the mean target outside the test rows.
    """

    number: int
    pool: IntArray
    apart: IntArray
    test: IntArray
    Y: FloatArray
    Y_test: FloatArray
    prior: FloatArray


@dataclass(frozen=True)
class Experiment:
    """``parts`` numbers the labelled rows of each fold, and ``Y`` has their targets."""

    rows: Rows
    parts: IntArray
    Y: FloatArray
    betas: Sequence[float]
    standardize: bool
    ridge: float | None
    precision: type[np.floating]

    def fold(self, k: int) -> Fold:
        (test, apart, *pool), Y = np.roll(self.parts, -k, axis=0), np.roll(self.Y, -k, axis=0)
        prior = Y[1:].mean(axis=(0, 1))
        return Fold(
            k, np.hstack(pool), apart, test, np.vstack([*Y[2:]]) - prior, Y[0] - prior, prior
        )

    def variants(self, kernels: Sequence[KernelChoice]) -> list[tuple[str, str, float | None]]:
        """The kernel's name, the preprocessing and the exponent of each curve that `fits` gives."""
        done, taken = "standardised" if self.standardize else "as given", Counter[str]()
        found: list[tuple[str, str, float | None]] = []
        for kernel in kernels:
            plain = kernel in (LINEAR, PRECOMPUTED)
            name = str(kernel) if plain else resolved(kernel, self._distance).name
            taken[name] += 1
            name += f" ({taken[name]})" * (taken[name] > 1)
            for_pmp = "centred" if kernel == LINEAR and not self.standardize else done
            found += [(name, done, None), *((name, for_pmp, beta) for beta in self.betas)]
        return found

    def fits(self, kernel: KernelChoice, fold: Fold) -> Iterator[FeatureFits | GramFits]:
        return self._feature_fits(fold) if kernel == LINEAR else self._gram_fits(kernel, fold)

    def _feature_fits(self, fold: Fold) -> Iterator[FeatureFits]:
        """The features, then PMP's up to a rotation, which ridge regression ignores."""
        given, n = self.rows.X[np.append(fold.pool, fold.test)], len(fold.pool)
        Z, clipped = self._prepared(given, fold, self.precision)
        _check_varies(Z[:n] != Z[0])
        yield FeatureFits(Z[:n], Z[n:], fold.Y, [np.ones(Z.shape[1])], clipped)
        if len(self.betas):
            spectrum = self._spectrum(self._moments[(fold.number + 1) % FOLDS])
            Z = _scaled(given, self._seen(fold).mean, spectrum.scaling, self.precision)
            clipped = clip_columns(Z, spectrum)
            Z = Z @ spectrum.directions.astype(Z.dtype)
            _check_varies(Z[:n])
            clipped |= clip_rows(Z, spectrum, n)
            gains = [safe_gains(spectrum, beta) for beta in self.betas]
            yield FeatureFits(Z[:n], Z[n:], fold.Y, gains, clipped)

    def _gram_fits(self, kernel: KernelChoice, fold: Fold) -> Iterator[GramFits]:
        both = np.append(fold.pool, fold.test)
        K, clipped = self._gram(kernel, fold, both, len(fold.pool))
        if self.ridge == 0 and (pair := duplicates(K[: len(fold.pool)])):
            refuse_duplicates((fold.pool[pair[0]], fold.pool[pair[1]]), self.ridge)
        _check_varies(K[: len(fold.pool)])
        yield GramFits(K, fold.Y, clipped)
        if len(self.betas):
            apart = np.append(fold.apart, self.rows.unlabelled)[: max(len(fold.apart), MOST_APART)]
            to_apart = self._gram(kernel, fold, np.append(apart, both), len(apart))[0]
            for shaped in after_pmp(K, to_apart, self.betas):
                yield GramFits(shaped, fold.Y, clipped)

    def _gram(
        self, kernel: KernelChoice, fold: Fold, rows: IntArray, columns: int
    ) -> tuple[FloatArray, bool]:
        """The kernel of ``rows`` against the first ``columns`` of them, and if any was clipped."""
        if kernel == PRECOMPUTED:
            return self.rows.X[np.ix_(rows, rows[:columns])].astype(np.float64, copy=False), False
        Z, clipped = self._prepared(self.rows.take(rows), fold, np.float64)
        return resolved(kernel, self._distance).gram(Z, columns), clipped

    def _prepared(self, given: Array, fold: Fold, dtype: type[np.floating]) -> tuple[Array, bool]:
        if not self.standardize:
            return np.ascontiguousarray(given, dtype), False
        spectrum = self._spectrum(seen := self._seen(fold))
        Z = _scaled(given, seen.mean, spectrum.scaling, dtype)
        return Z, clip_columns(Z, spectrum)

    @cached_property
    def _moments(self) -> list[Moments]:
        return [Moments.of(self.rows.X[part]) for part in self.parts]

    def _seen(self, fold: Fold) -> Moments:
        first, *others = (m for k, m in enumerate(self._moments) if k != fold.number)
        return sum(others, first)

    def _spectrum(self, moments: Moments) -> Spectrum:
        """That of some labelled rows together with the unlabelled ones."""
        return Spectrum(sum(self.rows.extra, moments), self.standardize)

    @cached_property
    def _distance(self) -> float:
        """The root mean square distance between two rows, after any standardising."""
        whole = Spectrum(sum(self._moments[1:], self._moments[0]), self.standardize)
        _check_varies(whole.scaling)
        return float(np.sqrt(2 * whole.moments.variance @ whole.scaling**2))


def _scaled(rows: Array, mean: FloatArray, scaling: FloatArray, dtype: type[np.floating]) -> Array:
    found = np.empty(rows.shape, dtype)
    for block in row_blocks(rows, 2**15):
        found[block] = (rows[block] - mean) * scaling
    return found


def _check_varies(rows: Array) -> None:
    if not rows.any():
        raise ValueError("X is constant over a whole fold, so nothing can be learnt from it")
