"""Fits on one task, each with what the estimate and the forecast saw, and with the truth."""

from dataclasses import dataclass
from unittest import mock

import numpy as np

import labelling
from eigendecay import Pool
from eigendecay.estimators.classifier.examples import examples
from eigendecay.estimators.classifier.fitting import fit_classifier
from eigendecay.estimators.classifier.pool_accuracy import Evidence
from eigendecay.estimators.classifier.search import Grid
from eigendecay.estimators.forecasting.learning import Learning

MOST_AT_HAND = 20  # Labels per class from which to forecast.
MANY_CLASSES = 30


@dataclass(frozen=True)
class Trial:
    """``k`` labels per class, chosen in some ``way``, and the accuracies that they gave."""

    file: str
    way: str
    k: int
    labels: int
    propagate: bool
    evidence: Evidence
    learning: Learning | None
    on_pool: float
    on_test: float


def trials(task, turn, rng):
    """The costly kinds of fit take turns."""
    pool, classes = Pool(task.pool), len(np.unique(task.pool_labels))

    def run(way, ks, propagate=False, given=None):
        for k in (k for k in ks if k * classes < 0.6 * len(task.pool)):
            if given is None:
                rows, y = getattr(labelling, way)(task, pool, k, rng.integers(2**31))
            else:
                rows, y = (part[: k * classes] for part in given)
            yield from _trial(task, pool, way, k, rows, y, propagate)

    if classes > MANY_CLASSES:
        yield from run("equal", (2, 5))
        yield from run("random", (3, 24))
        yield from run("suggested", (5,))
        return
    yield from run("equal", (2, 5, 5, 5, 10))
    yield from run("random", (3, 5, 5, 10, 20, 50, *[150] * (classes <= 3)))
    most = 40 if turn % 3 == 1 else 10
    picks = labelling.suggested(task, pool, most, rng.integers(2**31))
    yield from run("suggested", [k for k in (2, 5, 10, 20, 40) if k <= most], given=picks)
    yield from run("doubtful", (20 if turn % 3 == 0 else 10,))
    yield from run(
        *[("fed_back", (30,)), ("fed_back_confident", (20,)), ("fed_back", (70,))][turn % 3]
    )
    if turn % 3 == 2:
        yield from run("equal", (2, 5, 5), propagate=True)
        yield from run("suggested", (5,), propagate=True, given=picks)
        yield from run("random", (10, 50), propagate=True)


def _trial(task, pool, way, k, rows, y, propagate):
    """Nothing if no rows can be held out."""
    if len(np.unique(y)) < 2:
        return
    given = examples(task.pool[rows], y, pool, "")
    with mock.patch.object(
        Evidence, "estimate", autospec=True, side_effect=Evidence.estimate
    ) as spy:
        model = fit_classifier(given, Grid(), propagate)
    if not spy.called:
        return
    pooled, tested = (given.classes[model.logits(X).argmax(axis=1)] for X in (task.pool, task.test))
    at_hand = k <= MOST_AT_HAND and not way.startswith("fed_back")
    yield Trial(
        task.name,
        way,
        k,
        len(rows),
        propagate,
        evidence=spy.call_args.args[0],
        learning=Learning.of(given, model) if at_hand else None,
        on_pool=labelling.accuracy_on_the_rest(task, pooled, rows),
        on_test=task.accuracy(tested),
    )
