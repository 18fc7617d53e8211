"""One round of suggestions, from a pool of any size."""

import warnings
from dataclasses import replace
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import IntArray, check_finite, feature_matrix
from eigendecay.estimators.spectrum.outliers import report
from eigendecay.estimators.suggestion.eligible import eligible, outliers_among
from eigendecay.estimators.suggestion.progress import Progress
from eigendecay.estimators.suggestion.sample import Sample

# A sample has this many rows to choose from, and of those already seen, and gives this many picks.
MOST_FREE, MOST_SEEN, MOST_PICKS = 8000, 4000, 2000


def suggest(
    X: ArrayLike,
    count: int,
    labelled: ArrayLike = (),
    y: ArrayLike | None = None,
    seed: int = 0,
    *,
    missing_label: object = None,
) -> IntArray:
    """The numbers of the ``count`` rows of ``X`` to label next.

    Without labels, they are the rows that best stand for all the others, best first. With labels,
    most lie where ``PMPClassifier`` is in doubt, and the last few are far from every labelled row,
    to find classes that have been missed.

    No row is an outlier (an ``OutlierWarning`` names those), a blank of one repeated value, or
    equal to another pick or to a row in ``labelled``. If fewer than ``count`` rows are left, all
    of them are returned, with a warning.

    Parameters
    ----------
    X : the whole pool, labelled rows included. A memory map stays on disk.
    count : how many rows to return.
    labelled : the numbers of the rows already looked at, from 0, or a mask of them.
    y : their labels, in the same order. None or NaN marks a row that was skipped.
    seed : draws the 8,000 rows that a larger pool's picks come from, and breaks ties.
    missing_label : a further value of ``y`` that marks a skipped row, as in ``PMPClassifier.fit``.

    >>> truth = np.repeat([0, 1, 2], 100)
    >>> X = np.random.default_rng(0).normal(size=(300, 8)) + 9 * np.eye(8)[truth]
    >>> first = suggest(X, 3)
    >>> sorted(truth[first].tolist())
    [0, 1, 2]
    >>> len(suggest(X, 10, labelled=first, y=truth[first]))
    10
    """
    for name, value in ("count", count), ("seed", seed):
        if isinstance(value, bool) or not isinstance(value, Integral) or value < 0:
            raise ValueError(f"{name} must be a whole number of at least 0, got {value!r}")
    rows = feature_matrix("X", X)
    progress = Progress.of(len(rows), labelled, y, missing_label)
    check_finite("X", rows)
    outliers = outliers_among(rows, progress)
    free, picks = eligible(rows, progress.seen, outliers), np.arange(0)
    rng = np.random.default_rng([seed, len(progress.seen)])  # Each round sees another sample.
    while len(free) and len(picks) < count:
        seen = rng.permutation(np.setdiff1d(progress.seen, outliers))
        sample = Sample(
            rows, np.append(rng.permutation(free)[:MOST_FREE], seen[:MOST_SEEN]), progress
        )
        new = sample.picks(min(count - len(picks), MOST_PICKS))
        picks, outliers = np.append(picks, new), np.union1d(outliers, sample.outliers)
        free = free[~np.isin(free, np.append(new, outliers))]
        progress = replace(progress, seen=np.append(progress.seen, new))
    report("X", outliers)
    if len(picks) < count:
        warnings.warn(
            f"only {len(picks):,} of {count:,} rows could be suggested: the others have been seen, "
            "or are copies, blanks or outliers",
            stacklevel=2,
        )
    return picks
