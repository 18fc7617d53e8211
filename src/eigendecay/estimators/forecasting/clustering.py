"""How clustered the pool is, and where the labelled rows lie in it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eigendecay.arrays import Array
from eigendecay.estimators import constants
from eigendecay.estimators.classifier.examples import Examples
from eigendecay.estimators.classifier.fitting import Fitted
from eigendecay.estimators.classifier.neighbours import nearest, unit
from eigendecay.estimators.classifier.pool import search_lens, standardised
from eigendecay.estimators.classifier.pool_accuracy import unlabelled

ROWS_PER_CLASS = 150
LEAST_ROWS, USUAL_ROWS, MOST_ROWS = 400, 1500, 6000
MOST_QUERIES = 1000
VOTERS, NEIGHBOURS = 5, 15


@dataclass(frozen=True)
class Clustering:
    """All three are measured by cosine similarity, where the classifier looks for neighbours.

    ``skew`` is that of the similarities, which tight clusters raise. ``agreement`` is how often a
    row's nearest neighbours get its predicted class. ``typicality`` is how much denser the pool is
    around the labelled rows than elsewhere, in deviations: about 0 for random rows.
    """

    skew: float
    agreement: float
    typicality: float

    @classmethod
    def of(cls, given: Examples, model: Fitted) -> Self | None:
        """None if the pool has too few unlabelled rows to tell."""
        most = int(np.clip(ROWS_PER_CLASS * len(given.classes), USUAL_ROWS, MOST_ROWS))
        rows = unlabelled(given, most)
        if len(rows) < LEAST_ROWS:
            return None
        lens = search_lens(given.spectrum, model.base_rank, constants.NEIGHBOUR_RANK)
        points, labelled = (
            unit(standardised(given.spectrum, part) @ lens) for part in (rows, _some(given.X))
        )
        queries = _some(points)
        near = nearest(queries, points, NEIGHBOURS + 1)[:, 1:]
        usual = _density(queries, points[near])
        found = _density(labelled, points[nearest(labelled, points, NEIGHBOURS)])
        answers = model.logits(rows).argmax(axis=1)
        pairs = (queries[::2] @ queries[1::2].T).astype(np.float64)
        return cls(
            skew=float(np.mean((pairs - pairs.mean()) ** 3) / (pairs.std() ** 3 or 1)),
            agreement=float(np.mean(answers[near[:, :VOTERS]] == _some(answers)[:, None])),
            typicality=float((found.mean() - usual.mean()) / (usual.std() or 1)),
        )


def _some(rows: Array) -> Array:
    return rows[:: -(-len(rows) // MOST_QUERIES)]


def _density(queries: Array, neighbours: Array) -> Array:
    return np.asarray(np.einsum("qd,qnd->q", queries, neighbours) / NEIGHBOURS)
