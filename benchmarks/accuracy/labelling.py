"""Ways in which people come by their labels.

Each takes a task, its ``Pool``, a number of labels per class and a seed, and gives the numbers of
the pool's rows and their labels.
"""

import numpy as np

from eigendecay import suggest
from eigendecay.estimators.classifier.probe import Probe

FIRST_ROUND = 5  # Labels per class.


def random(task, pool, k, seed):
    return _true(task, _shuffled(task, seed)[: _count(task, k)])


def equal(task, pool, k, seed):
    return _true(task, task.draw(k, seed))


def suggested(task, pool, k, seed):
    """Rounds of ``suggest``, each of which doubles the labels. A seed leaves out a fifth of the
    pool, since the picks would otherwise always be the same."""
    offered = _shuffled(task, seed)[: len(task.pool) * 4 // 5]
    X, y = task.pool[offered], task.pool_labels[offered]
    total = min(_count(task, k), len(X))
    picks = suggest(X, min(total, _count(task, FIRST_ROUND)))
    while count := min(len(picks), total - len(picks)):
        picks = np.append(picks, suggest(X, count, picks, y[picks]))
    return _true(task, offered[picks])


def doubtful(task, pool, k, seed):
    """A first round of equal labels, then rounds of the rows with the lowest margin."""
    rows = task.draw(FIRST_ROUND, seed)
    while (count := min(len(rows), _count(task, k) - len(rows))) > 0:
        rows = np.append(rows, _by_margin(task, pool, rows)[0][:count])
    return _true(task, rows)


def fed_back(task, pool, k, seed):
    """A first round of equal labels, then that model's predictions for random rows."""
    return _with_predictions(task, pool, k, seed, share=1.0)


def fed_back_confident(task, pool, k, seed):
    """The same, among the half of the rows with the highest margin."""
    return _with_predictions(task, pool, k, seed, share=0.5)


def accuracy_on_the_rest(task, predicted, rows):
    """Of predictions for the whole pool, on its unlabelled rows."""
    return float(np.delete(predicted == task.pool_labels, rows).mean())


def _with_predictions(task, pool, k, seed, share):
    first = task.draw(FIRST_ROUND, seed)
    others, predicted = _by_margin(task, pool, first)
    more = np.random.default_rng(seed).permutation(others[-int(share * len(others)) :])
    more = more[: _count(task, k) - len(first)]
    return np.append(first, more), np.append(task.pool_labels[first], predicted[more])


def _by_margin(task, pool, rows):
    """The other rows from the most doubtful to the least, and the predictions for all rows."""
    model = Probe().fit(task.pool[rows], task.pool_labels[rows], pool)
    chances = model.predict_proba(task.pool)
    second, first = np.sort(chances, axis=1)[:, -2:].T
    order = np.argsort(first - second)
    return order[~np.isin(order, rows)], model.classes_[chances.argmax(axis=1)]


def _count(task, k):
    return k * len(np.unique(task.pool_labels))


def _shuffled(task, seed):
    return np.random.default_rng(seed).permutation(len(task.pool))


def _true(task, rows):
    return rows, task.pool_labels[rows]
