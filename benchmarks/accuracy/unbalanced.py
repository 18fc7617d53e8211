"""How does PMPClassifier do when the pool's classes are unbalanced, or some have no label?

python benchmarks/accuracy/unbalanced.py EMBEDDINGS.npz... [--only shares recall novelty]

Each draw thins the pool's classes anew, and weights the test rows to the same shares.
"""

import argparse
from collections import defaultdict
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, pairwise_distances, roc_auc_score

from eigendecay import PMPClassifier, Pool
from protocol import POOLS, Task, calibration_error, class_mean, long_tail, thinned


def fitted(task, rows, pool, **settings):
    return PMPClassifier(**settings).fit(task.pool[rows], task.pool_labels[rows], pool)


def shares(whole, seed, propagate):
    """Accuracy, calibration error, and the share of the pool put down to the wrong class."""
    for kind in POOLS:
        task, weights = thinned(whole, kind, seed)
        pool, sizes = Pool(task.pool), np.bincount(task.pool_labels)
        for k in (5, 20):
            model = fitted(task, task.draw(k, seed), pool, propagate=propagate)
            chances = model.predict_proba(task.test)
            correct = model.classes_[chances.argmax(axis=1)] == task.test_labels
            gaps = np.average(chances, 0, weights) - sizes[model.classes_] / sizes.sum()
            accuracy, error = np.average(correct, 0, weights), np.abs(gaps).sum() / 2
            yield (
                f"{kind.__name__} k={k}",
                accuracy,
                calibration_error(chances, correct, weights),
                error,
            )


def recall(whole, seed, propagate):
    """Balanced accuracy: ours, ours without weights, balanced logistic regression, class mean."""
    task, _ = thinned(whole, long_tail, seed)
    rows = np.random.default_rng(seed).permutation(len(task.pool))[:100]
    (pool, test), y, prepared = task.standardised, task.pool_labels[rows], Pool(task.pool)
    ours = (
        fitted(task, rows, prepared, propagate=propagate, class_weight=w)
        for w in ("balanced", None)
    )
    answers = [model.predict(task.test) for model in ours]
    logistic = LogisticRegression(class_weight="balanced", max_iter=1000)
    answers.append(logistic.fit(pool[rows], y).predict(test))
    answers.append(class_mean(pool, rows, y, test))
    yield "100 random labels", *(balanced_accuracy_score(task.test_labels, a) for a in answers)


def novelty(whole, seed, propagate):
    """AUROC for 30% of the classes: ours, and the cosine and Euclidean distance to a label."""
    classes = np.random.default_rng([seed, 1]).permutation(np.unique(whole.pool_labels))
    known = classes[: round(0.7 * len(classes))]
    usual, new = np.isin(whole.pool_labels, known), ~np.isin(whole.test_labels, known)
    without = replace(whole, pool=whole.pool[usual], pool_labels=whole.pool_labels[usual])
    for name, task in ("in the pool", whole), ("not in the pool", without):
        (pool, test), prepared = task.standardised, Pool(task.pool)
        for k in (5, 20):
            rows = task.draw(k, seed)
            rows = rows[np.isin(task.pool_labels[rows], known)]
            scores = [
                fitted(task, rows, prepared, propagate=propagate).novelty(task.test),
                pairwise_distances(test, pool[rows], "cosine").min(axis=1),
                pairwise_distances(task.test, task.pool[rows]).min(axis=1),
            ]
            yield f"{name} k={k}", *(roc_auc_score(new, score) for score in scores)


PARTS = {part.__name__: part for part in (shares, recall, novelty)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--draws", type=int, default=6)
    parser.add_argument("--propagate", action="store_true")
    parser.add_argument("--validation", action="store_true", help="leave the test rows unseen")
    arguments = parser.parse_args()
    tasks = [Task.load(path, arguments.validation) for path in arguments.files]
    for part in map(PARTS.get, arguments.only):
        results = defaultdict(list)
        for number, task in enumerate(tasks):
            for draw in range(arguments.draws):
                for name, *figures in part(task, 100 * number + draw, arguments.propagate):
                    results[name].append(figures)
        print(part.__doc__, "Then the first of these for each file.")
        for name, figures in results.items():
            files = 100 * np.reshape(figures, (len(tasks), arguments.draws, -1)).mean(axis=1)
            cells = (
                " ".join(f"{x:6.1f}" for x in row) for row in (files.mean(axis=0), files[:, 0])
            )
            print(f"{name:<24}", " | ".join(cells), flush=True)


if __name__ == "__main__":
    main()
