"""The few-label protocol, and the baselines that it measures against.

An embeddings file is an ``.npz`` with ``X`` and ``y`` in random order. Its last 2,500 rows (a
third, in a small file) are the test set. The rest is the pool, from which k labels per class are
drawn. Every baseline sees features standardised over the pool, and the same draws.
"""

import hashlib
import json
import warnings
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, RidgeClassifierCV
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler, normalize
from threadpoolctl import threadpool_limits

from eigendecay.files.atomic import atomic

TEST_ROWS = 2500
CACHE = Path.home() / ".cache" / "eigendecay" / "baselines"


@dataclass(frozen=True)
class Task:
    name: str
    pool: np.ndarray
    pool_labels: np.ndarray
    test: np.ndarray
    test_labels: np.ndarray

    @classmethod
    def load(cls, path, validation=False):
        """With ``validation``, the test rows are dropped and the pool's end stands in for them."""
        with np.load(path) as file:
            X, y = file["X"].astype(np.float32), file["y"]
        cut = len(X) - min(TEST_ROWS, len(X) // 3)
        end, cut = (cut, cut * 3 // 4) if validation else (len(X), cut)
        return cls(Path(path).stem, X[:cut], y[:cut], X[cut:end], y[cut:end])

    def draw(self, k, seed):
        """Pool indices of k rows per class (all, if it has fewer). A seed's draws are nested."""
        order = np.random.default_rng(seed).permutation(len(self.pool))
        labels = self.pool_labels[order]
        return np.concatenate([order[labels == label][:k] for label in np.unique(labels)])

    def accuracy(self, predicted):
        return float(np.mean(predicted == self.test_labels))

    @cached_property
    def standardised(self):
        scaler = StandardScaler().fit(self.pool)
        return scaler.transform(self.pool), scaler.transform(self.test)

    @cached_property
    def fingerprint(self):
        return hashlib.sha256(self.pool.tobytes() + self.pool_labels.tobytes()).hexdigest()[:12]


def balanced(classes, rng):
    """Like the other kinds of pool, it gives the share kept of each class, and its new label."""
    return np.ones(classes), np.arange(classes)


def two_balanced(classes, rng):
    return 1.0 * (rng.permutation(classes) < 2), np.arange(classes)


def long_tail(classes, rng):
    return 20.0 ** -(rng.permutation(classes) / (classes - 1)), np.arange(classes)


def one_in_20(classes, rng):
    rare = rng.permutation(classes) == 0
    kept = np.where(rare, (classes - 1) / 19, 1)
    return kept / kept.max(), 1 * rare


POOLS = (balanced, two_balanced, long_tail, one_in_20)


def thinned(task, kind, seed):
    """The task with this kind of pool, and a weight for each of its test rows."""
    rng = np.random.default_rng([seed, 1])
    classes, codes = np.unique(np.r_[task.pool_labels, task.test_labels], return_inverse=True)
    pool, test = np.split(codes, [len(task.pool)])
    shares, labels = kind(len(classes), rng)
    kept = rng.random(len(pool)) < shares[pool]
    rows = {"pool": task.pool[kept], "pool_labels": labels[pool[kept]], "test_labels": labels[test]}
    return replace(task, **rows), shares[test]


def ridge(pool, rows, y, test):
    return RidgeClassifierCV(alphas=np.logspace(-2, 6, 17)).fit(pool[rows], y).predict(test)


def logistic(pool, rows, y, test):
    folds = min(5, np.unique(y, return_counts=True)[1].min())
    model = LogisticRegressionCV(cv=folds) if folds > 1 else LogisticRegression()
    return model.fit(pool[rows], y).predict(test)


def class_mean(pool, rows, y, test):
    classes = np.unique(y)
    means = normalize([pool[rows[y == label]].mean(axis=0) for label in classes])
    return classes[np.argmax(test @ means.T, axis=1)]


def poisson_learning(task):
    """graphlearning's method, on a 10-neighbour cosine graph that includes the test rows."""

    import graphlearning

    @cache
    def graph():
        rows = normalize(np.vstack(task.standardised))
        distances, found = NearestNeighbors(n_neighbors=11).fit(rows).kneighbors(rows)
        return graphlearning.weightmatrix.knn(None, 10, knn_data=(found, distances))

    def poisson(pool, rows, y, test):
        classes, codes = np.unique(y, return_inverse=True)
        return classes[graphlearning.ssl.poisson(graph()).fit_predict(rows, codes)[len(pool) :]]

    return poisson


PROBES = (ridge, logistic, class_mean)


def baseline(method, task, k, draws):
    """The method's accuracy on each of the first ``draws`` draws. Results are kept on disk."""
    path = CACHE / f"{task.name}-{task.fingerprint}-{method.__name__}-{k}.json"
    known = json.loads(path.read_text()) if path.exists() else []
    for seed in range(len(known), draws):
        pool, test = task.standardised
        rows = task.draw(k, seed)
        # One thread is scikit-learn's best setting on matrices this small.
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            known.append(task.accuracy(method(pool, rows, task.pool_labels[rows], test)))
        with atomic(path) as scratch:
            scratch.write_text(json.dumps(known))
    return np.array(known[:draws])


def best_probe(task, k, draws):
    """The best mean accuracy among the tuned probes: what a gain is measured from."""
    return max(baseline(probe, task, k, draws).mean() for probe in PROBES)


def calibration_error(probabilities, correct, weights=None, bins=15):
    """Expected calibration error of the top class, over equal bins of confidence."""
    confidence = probabilities.max(axis=1)
    where = np.minimum((confidence * bins).astype(int), bins - 1)
    weights = np.ones(len(correct)) if weights is None else weights
    return float(np.abs(np.bincount(where, weights * (confidence - correct))).sum() / weights.sum())
