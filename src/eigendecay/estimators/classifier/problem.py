"""What the classifier learns from, and the affine maps that it learns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigendecay.arrays import Array, FloatArray, IntArray
from eigendecay.estimators import constants
from eigendecay.estimators.classifier.calibration import HeldOut, narrowing
from eigendecay.estimators.classifier.examples import Examples
from eigendecay.estimators.classifier.folds import fingerprints, validation_folds
from eigendecay.estimators.classifier.pool import Pool, standardised
from eigendecay.estimators.classifier.shares import pool_shares, row_weights, training_weights
from eigendecay.estimators.spectrum.covariance import Spectrum


@dataclass(frozen=True)
class Problem:
    """The labelled rows, ready for the search.

    ``rows`` and their ``surroundings`` are in principal coordinates, to which ``axes`` maps the
    ``standardised`` rows. ``shares`` are the classes' in the pool, and ``train`` has the folds.
    """

    standardised: Array
    axes: Array
    rows: Array
    surroundings: Array | None
    labels: IntArray
    relative_weights: FloatArray
    shares: FloatArray
    train: Array
    spectrum: Spectrum
    base_rank: int

    @classmethod
    def of(cls, given: Examples) -> "Problem":
        X, labels, pool, spectrum = given.X, given.labels, given.pool, given.spectrum
        axes, classes = spectrum.directions.astype(np.float32), len(given.classes)
        if not spectrum.rank:
            raise ValueError("every feature is constant, so nothing tells the classes apart")
        # C classes span up to C - 1 directions. The paper's 10 serves where they are few.
        base_rank = max(10, min(classes // 2, spectrum.rank // 8))
        rows = standardised(spectrum, X)
        near = pool.surroundings(rows, classes, base_rank) if isinstance(pool, Pool) else None
        coordinates = rows @ axes
        shares = pool_shares(coordinates, labels, spectrum)
        return cls(
            standardised=rows,
            axes=axes,
            rows=coordinates,
            surroundings=None if near is None else near @ axes,
            labels=labels,
            relative_weights=given.relative_weights,
            shares=shares,
            train=validation_folds(labels, fingerprints(rows), shares),
            spectrum=spectrum,
            base_rank=base_rank,
        )

    @property
    def classes(self) -> int:
        return len(self.shares)

    @property
    def eigenvalues(self) -> FloatArray:
        return self.spectrum.eigenvalues[: self.spectrum.rank]

    @cached_property
    def weights(self) -> Array:
        return training_weights(self.labels, self.shares, self.relative_weights)

    @cached_property
    def held_out(self) -> HeldOut:
        """The held-out rows, fold after fold."""
        rows = np.nonzero(~self.train)[1]
        weights = row_weights(self.labels, self.shares, relative=self.relative_weights)
        return HeldOut(self.labels[rows], weights[rows])

    def fold_scores(self, solutions: Array, rows: Array) -> Array:
        """Each fold's scores (classes, rows) on the rows that it did not see."""
        folds = zip(solutions, self.train, strict=True)
        return np.hstack([np.empty((self.classes, 0), "f4"), *(s @ rows[~t].T for s, t in folds)])


@dataclass(frozen=True)
class Head:
    """An affine map to logits, and the ``scores`` that its folds gave the held-out rows."""

    weights: Array
    intercept: Array
    scores: Array

    def __add__(self, other: "Head") -> "Head":
        return Head(
            self.weights + other.weights,
            self.intercept + other.intercept,
            self.scores + other.scores,
        )

    def __mul__(self, factor: float) -> "Head":
        return Head(self.weights * factor, self.intercept * factor, self.scores * factor)

    def shifted(self, offsets: Array) -> "Head":
        return Head(self.weights, self.intercept + offsets, self.scores + offsets[:, None])

    def calibrated(self, held_out: HeldOut, root: Array) -> "Head":
        """Scaled to fit the held-out rows or, without any, to the usual spread of logits.

        ``root`` is the features' deviations if they are uncorrelated, or else a matrix whose
        columns' outer products add up to their covariance.
        """
        if held_out:
            return self * held_out.sharpness(self.scores)
        parts = self.weights * root if root.ndim == 1 else self.weights @ root
        usual = constants.ONE_SHOT_SPREAD * narrowing(len(parts))
        return self * (usual / (float(parts.var(axis=0).sum()) ** 0.5 or 1))
