"""The "tuned probe" of the figures: logistic regression, converged and cross-validated."""

import numpy as np

from eigendecay.arrays import Array
from eigendecay.estimators.classifier.solvers import Design, logistic
from eigendecay.experiments.evaluation.splits import folds

# On rows whose mean squared length is 1.
RIDGES = np.geomspace(10, 1e-5, 7)
FOLDS, ONE_FOLD_FROM = 5, 2000


def logistic_baseline(X: Array, y: Array, draw: int) -> tuple[Array, Array]:
    """Weights (classes, d) and intercepts. The penalty is the one with most held-out rows right.

    Ties go to the stronger penalty, and the search ends after two that are worse than the best.
    """
    length = float(np.sqrt(X.var(axis=0).sum()))
    design = Design(X / length, y, int(y.max()) + 1)
    train = folds(y, FOLDS, draw)[: 1 if len(y) >= ONE_FOLD_FROM else None]
    solution, path, hits = None, [], []
    for ridge in RIDGES.tolist():
        solution = logistic(design, train, ridge, solution)
        path.append(solution)
        hits.append((((solution @ design.matrix.T).argmax(axis=1) == y) & ~train).sum())
        if len(hits) > 2 and max(hits[-2:]) < max(hits):
            break
    best = int(np.argmax(hits))
    whole = logistic(design, np.ones((1, len(y)), bool), float(RIDGES[best]), path[best][:1])
    weights, intercepts = design.affine(whole[0])
    return weights / length, intercepts
