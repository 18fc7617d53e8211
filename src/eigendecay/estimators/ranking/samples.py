"""Equally many rows and labels from each encoder, since every measure moves with their number."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce
from operator import and_
from typing import Self

import numpy as np

from eigendecay.arrays import Array, IntArray
from eigendecay.estimators import constants
from eigendecay.estimators.classifier.folds import fingerprints
from eigendecay.estimators.spectrum.covariance import Spectrum

LEAST_ROWS, MOST_ROWS = 100, 3000


@dataclass(frozen=True)
class Sample:
    """Distinct ``rows`` in random order, and likewise ``labelled`` rows with their ``labels``."""

    rows: Array
    labelled: Array
    labels: Array
    collapsed: bool

    @classmethod
    def of(cls, X: Array, spectrum: Spectrum, y: Array | None, known: Array, usable: Array) -> Self:
        """From the ``usable`` rows of ``X``, less outliers. ``y`` counts where ``known``."""
        usable = usable.copy()
        usable[spectrum.outliers] = False
        drawn = _drawn(usable), _drawn(usable & known)
        numbers = np.union1d(*drawn)
        rows = np.asarray(X[numbers])
        groups = _copies(rows)
        pool, labelled = (_first_in(groups, np.searchsorted(numbers, some)) for some in drawn)
        labels = np.array([]) if y is None else y[numbers[labelled]]
        return cls(rows[pool], rows[labelled], labels.astype(str), spectrum.collapsed)

    @property
    def unfit(self) -> str | None:
        """Why it cannot be scored, if it cannot."""
        if self.collapsed:
            return "collapsed"
        return f"under {LEAST_ROWS} distinct rows" if len(self.rows) < LEAST_ROWS else None

    def without_labels(self) -> Self:
        return replace(self, labelled=self.labelled[:0], labels=self.labels[:0])


def evened(samples: Mapping[str, Sample]) -> dict[str, Sample]:
    """Each cut to the fewest rows of any, and to the fewest labels of any in each class.

    A label that is alone in its class cannot be held out, so it is dropped. So is a lone class.
    """
    rows = min(len(sample.rows) for sample in samples.values())
    shared = reduce(and_, (Counter(sample.labels.tolist()) for sample in samples.values()))
    counts = {label: count for label, count in shared.items() if count > 1}

    def cut(sample: Sample) -> Sample:
        if len(counts) < 2:
            return replace(sample.without_labels(), rows=sample.rows[:rows])
        kept = np.concatenate([np.flatnonzero(sample.labels == c)[:n] for c, n in counts.items()])
        return Sample(sample.rows[:rows], sample.labelled[kept], sample.labels[kept], False)

    return {name: cut(sample) for name, sample in samples.items()}


def _drawn(among: Array) -> IntArray:
    """Random row numbers, but the same for each encoder that has the same rows."""
    numbers = np.flatnonzero(among)
    return np.random.default_rng(0).choice(numbers, min(len(numbers), MOST_ROWS), replace=False)


def _copies(rows: Array) -> IntArray:
    """A number for each row, which it shares with the rows that repeat its input.

    A few equal rows are taken for that. A whole neighbourhood of them is the encoder's doing.
    """
    # One factor for all brings the values within the range of float32.
    size = np.abs(rows).max(initial=0) if rows.dtype.itemsize > 4 else 1
    _, first, group, counts = np.unique_all(fingerprints(rows / (size or 1)))
    return np.where(counts[group] > constants.GRAPH_NEIGHBOURS, np.arange(len(rows)), first[group])


def _first_in(groups: IntArray, places: IntArray) -> IntArray:
    return places[np.sort(np.unique(groups[places], return_index=True)[1])]
