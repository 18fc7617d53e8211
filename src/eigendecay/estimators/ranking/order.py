"""Encoders in the order of their likely probe accuracy, and the chance that the order is right."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import Array, FloatArray, check_finite, feature_matrix, untensored
from eigendecay.estimators import constants
from eigendecay.estimators.classifier.examples import encode_labels
from eigendecay.estimators.ranking.measures import Measures
from eigendecay.estimators.ranking.samples import MOST_ROWS, Sample, evened
from eigendecay.estimators.spectrum.collapse import split_by_two_classes
from eigendecay.estimators.spectrum.covariance import Spectrum
from eigendecay.estimators.spectrum.outliers import OutlierWarning, report
from eigendecay.estimators.threads import threads_for
from eigendecay.files.errors import some
from eigendecay.files.labels.missing import is_missing

SURE, SUREST = 0.9, 0.99


@dataclass(frozen=True)
class Ranking:
    """Encoders from best to worst. ``print`` it for the verdict.

    ``scores`` has them in that order. Each is 0 for the best and negative for the rest, roughly in
    probits of accuracy. ``unranked`` says why any others have no score, such as ``"collapsed"``.
    Each was judged on so many ``rows`` and ``labels``. A lead of ``doubt`` has odds of e to 1.
    """

    scores: dict[str, float]
    unranked: dict[str, str]
    rows: int
    labels: int
    doubt: float

    @classmethod
    def of(cls, samples: Mapping[str, Sample]) -> Self:
        unranked = {name: why for name, sample in samples.items() if (why := sample.unfit)}
        if len(unranked) == len(samples):
            return cls({}, unranked, 0, 0, math.nan)
        even = evened({name: sample for name, sample in samples.items() if name not in unranked})
        first = next(iter(even.values()))
        rows, labels = len(first.rows), len(first.labels)
        if not labels and any(len(samples[name].labels) for name in even):
            warnings.warn(
                "the ranking uses no labels: it needs two classes that have two labelled rows each,"
                " for every encoder",
                stacklevel=3,
            )
        if labels:
            _warn_if_classes_differ({name: samples[name].labels for name in even})
        weights, doubt = weighting(labels, rows, len(set(first.labels)))
        found = {name: _score(sample, weights) for name, sample in even.items()}
        order = sorted(found, key=lambda name: -found[name])
        scores = {name: found[name] - found[order[0]] for name in order}
        return cls(scores, unranked, rows, labels, doubt)

    @property
    def pick(self) -> str | None:
        """The likeliest to be the best, or None if none could be scored."""
        return next(iter(self.scores), None)

    @property
    def tied(self) -> list[str]:
        """The others that the ``pick`` beats with a chance of under 90%."""
        names = list(self.scores)
        return [name for name in names[1:] if self.chance(names[0], name) < SURE]

    def chance(self, better: str, worse: str) -> float:
        """How often such a lead was right in our benchmark, from 1% to 99%. NaN without a score."""
        if better in self.unranked or worse in self.unranked:
            return math.nan
        odds = (self.scores[better] - self.scores[worse]) / self.doubt
        return float(np.clip((1 + math.tanh(odds / 2)) / 2, 1 - SUREST, SUREST))

    def __str__(self) -> str:
        if not self.scores:
            return "None of them can be ranked."
        pick, *rest = self.scores
        if not rest:
            return f"Only {pick!r} can be ranked."
        odds = f"is right about {self.chance(pick, rest[0]):.0%} of the time"
        if not self.tied:
            return f"Pick {pick!r}. A lead like its own over {rest[0]!r} {odds}."
        more = "More labels" if self.labels else "A few labels per class"
        return (
            f"{pick!r} comes first, but cannot be told apart from {some(self.tied)}. A lead like"
            f" its own over {rest[0]!r} {odds}."
        ) + f" {more} may settle it." * (self.labels < max(constants.RANKING_WEIGHTS))


def rank_encoders(
    features: Mapping[str, ArrayLike],
    y: ArrayLike | Mapping[str, ArrayLike] | None = None,
    *,
    missing_label: object = None,
) -> Ranking:
    """Order encoders by the accuracy that a linear probe on their features is likely to reach.

    ``features`` maps each encoder's name to its rows of one data set, of any width and number.
    ``y`` has a label for each row, or maps each name to such labels. Most may be missing, as in
    ``PMPClassifier.fit``. A collapsed encoder gets no score, and so is never picked.

    >>> rng = np.random.default_rng(0)
    >>> good = rng.normal(size=(8, 32))[rng.integers(8, size=300)] + rng.normal(size=(300, 32))
    >>> noise = rng.normal(size=(300, 64))
    >>> ranking = rank_encoders({"noise": noise, "good": good, "flat": good + 99})
    >>> ranking.pick, ranking.unranked
    ('good', {'flat': 'collapsed'})
    """
    if not isinstance(features, Mapping) or not features:
        raise ValueError("features must map each encoder's name to its rows, as in {'a': X}")
    if isinstance(y, Mapping) and (lacking := [name for name in features if name not in y]):
        raise ValueError(f"y has no labels for {some(lacking)}")
    samples = {}
    for name, X in features.items():
        labels = y[name] if isinstance(y, Mapping) else y
        samples[name] = _sample(f"features[{name!r}]", X, labels, missing_label)
    return Ranking.of(samples)


def weighting(labels: int, rows: int = MOST_ROWS, classes: int = 0) -> tuple[FloatArray, float]:
    """The weights of ``Measures.terms`` and the doubt, between those fitted at other counts."""
    fitted = np.log(np.add([*constants.RANKING_WEIGHTS], constants.RANKING_LABEL_OFFSET))
    place = np.log(labels + constants.RANKING_LABEL_OFFSET)
    table = np.column_stack([[*constants.RANKING_WEIGHTS.values()], constants.RANKING_DOUBTS])
    *weights, doubt = (np.interp(place, fitted, column) for column in table.T)
    if 0 < classes < constants.RANKING_CLASSES:
        doubt *= math.sqrt(constants.RANKING_CLASSES / classes)
    doubt *= 1 + constants.RANKING_FEW_ROWS * (1 / rows - 1 / MOST_ROWS)
    return np.array(weights), float(doubt)


def _warn_if_classes_differ(labels: Mapping[str, Array]) -> None:
    """Classes 0 to 9 of two data sets match by name, and would be ranked as one task."""
    shared = [*set.intersection(*map(set, labels.values()))]
    if odd := [name for name, own in labels.items() if np.isin(own, shared).mean() < 0.5]:
        warnings.warn(
            f"most labels of {some(odd)} are of classes that another encoder lacks: the ranking"
            " holds only if they all embed one data set",
            stacklevel=4,
        )


def _score(sample: Sample, weights: FloatArray) -> float:
    with threads_for(sample.rows):
        return float(Measures(sample.rows).terms(sample.labelled, sample.labels) @ weights)


def _sample(name: str, X: ArrayLike, y: ArrayLike | None, missing_label: object) -> Sample:
    rows = feature_matrix(name, X)
    check_finite(name, rows)
    with warnings.catch_warnings(action="ignore", category=OutlierWarning):
        spectrum = Spectrum.from_features(rows)
    report(name, spectrum.outliers)
    every = np.ones(len(rows), bool)
    if y is None:
        return Sample.of(rows, spectrum, None, ~every, every)
    labels = np.asarray(untensored(y))
    if labels.shape != (len(rows),):
        raise ValueError(f"{name} has {len(rows)} rows but y has shape {labels.shape}")
    known = ~is_missing(labels, missing_label)
    _, codes = encode_labels(labels[known])
    spectrum.supervised = spectrum.collapsed and split_by_two_classes(rows[known], codes)
    return Sample.of(rows, spectrum, labels, known, every)
