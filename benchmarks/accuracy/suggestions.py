"""How much do suggested rows gain over random ones, and over other ways to choose them?

python benchmarks/accuracy/suggestions.py first EMBEDDINGS.npz...    against scikit-activeml
python benchmarks/accuracy/suggestions.py rounds EMBEDDINGS.npz...   against margin sampling
python benchmarks/accuracy/suggestions.py tail EMBEDDINGS.npz...     classes found on a long tail

Every method's rows train the default PMPClassifier. Budgets are in labels per class, as a total:
no method knows the classes. Each draw takes a random 80% of the pool, since most of the methods
would otherwise pick the same rows every time. `first` needs `pip install scikit-activeml`.
"""

import argparse
import json
from dataclasses import replace

import numpy as np
from sklearn.preprocessing import normalize

from eigendecay import PMPClassifier, Pool, suggest
from eigendecay.files.atomic import atomic
from protocol import CACHE, Task

FIRST, ROUNDS, TAIL = (2, 5), (4, 8, 12, 16, 20), (2, 4, 6)
POOL_SHARE, TAIL_RATIO = 0.8, 50


class Trial:
    """One draw of a task's pool, in random order."""

    def __init__(self, task, seed, long_tail=False):
        rng, (names, codes) = np.random.default_rng(seed), np.unique(task.pool_labels, False, True)
        steps = rng.permutation(len(names)) / (len(names) - 1)
        share = TAIL_RATIO ** -steps[codes] if long_tail else POOL_SHARE
        kept = rng.permutation(np.flatnonzero(rng.random(len(codes)) < share))
        self.task = replace(task, pool=task.pool[kept], pool_labels=task.pool_labels[kept])
        self.X, self.y, self.pool = self.task.pool, self.task.pool_labels, Pool(self.task.pool)
        self.classes = len(np.unique(self.y))

    def fit(self, rows):
        return PMPClassifier().fit(self.X[rows], self.y[rows], self.pool)

    def accuracy(self, rows):
        return 100 * self.task.accuracy(self.fit(rows).predict(self.task.test))

    def found(self, rows):
        return 100 * len(np.unique(self.y[rows])) / self.classes

    def grow(self, method, budgets):
        """The rows that are labelled after each round."""
        rows = np.arange(0)
        for k in budgets:
            rows = np.append(
                rows, method(self, rows, min(k * self.classes, len(self.X)) - len(rows))
            )
            yield rows


def ours(trial, rows, count):
    return suggest(trial.X, count, rows, trial.y[rows])


def random(trial, rows, count):
    return np.setdiff1d(np.arange(len(trial.X)), rows)[:count]


def margin(trial, rows, count):
    """The rows whose two likeliest classes are closest. It starts from random rows."""
    if len(set(trial.y[rows])) < 2:
        return random(trial, rows, count)
    second, first = np.sort(trial.fit(rows).predict_proba(trial.X))[:, -2:].T
    order = np.argsort(first - second)
    return order[~np.isin(order, rows)][:count]


def our_start_then_margin(trial, rows, count):
    return (margin if len(rows) else ours)(trial, rows, count)


def peer(name, trial, count):
    """scikit-activeml's picks, at their authors' settings. They are kept on disk."""
    path = CACHE / f"{trial.task.name}-{trial.task.fingerprint}-{name}-{count}.json"
    if not path.exists():
        from skactiveml import pool

        settings = {"MaxHerding": {"metric_dict": {"gamma": 1}}, "TypiClust": {"k": 20}}[name]
        strategy = getattr(pool, name)(random_state=0, **settings)
        rows = strategy.query(normalize(trial.X), np.full(len(trial.X), np.nan), batch_size=count)
        with atomic(path) as scratch:
            scratch.write_text(json.dumps(rows.tolist()))
    return np.array(json.loads(path.read_text()))


def first(task, seed):
    trial = Trial(task, seed)
    counts = [k * trial.classes for k in FIRST]
    # A greedy method's first picks do not depend on how many follow.
    herded, suggested = peer("MaxHerding", trial, counts[-1]), suggest(trial.X, counts[-1])
    picks = {
        "random": [np.arange(count) for count in counts],
        "MaxHerding": [herded[:count] for count in counts],
        "TypiClust": [peer("TypiClust", trial, count) for count in counts],
        "suggest": [suggested[:count] for count in counts],
    }
    return {name: list(map(trial.accuracy, sets)) for name, sets in picks.items()}


def rounds(task, seed):
    trial = Trial(task, seed)
    runs = {
        "random": trial.grow(random, ROUNDS),
        "random, twice as many": trial.grow(random, [2 * k for k in ROUNDS]),
        "margin": trial.grow(margin, ROUNDS),
        "suggest, then margin": trial.grow(our_start_then_margin, ROUNDS),
        "suggest": trial.grow(ours, ROUNDS),
    }
    return {name: list(map(trial.accuracy, sets)) for name, sets in runs.items()}


def tail(task, seed):
    trial = Trial(task, seed, long_tail=True)
    methods = {"random": random, "margin": margin, "suggest": ours}
    return {name: list(map(trial.found, trial.grow(m, TAIL))) for name, m in methods.items()}


def show(title, results):
    """Print and return the mean of some results."""
    means = {name: np.mean([each[name] for each in results], axis=0) for name in results[0]}
    print(title)
    for name, figures in means.items():
        print(f"  {name:<24}", *(f"{x:6.1f}" for x in figures), flush=True)
    return means


def main():
    questions = {"first": (first, FIRST), "rounds": (rounds, ROUNDS), "tail": (tail, TAIL)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("question", choices=questions)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--draws", type=int, default=3, help="files of over 30 classes get one")
    parser.add_argument("--validation", action="store_true", help="leave the test rows unseen")
    arguments = parser.parse_args()
    (measure, budgets), means = questions[arguments.question], []
    print(f"{'labels per class':<26}", *(f"{k:6}" for k in budgets))
    for path in arguments.files:
        task = Task.load(path, arguments.validation)
        draws = 1 if len(np.unique(task.pool_labels)) > 30 else arguments.draws
        means.append(show(task.name, [measure(task, seed) for seed in range(draws)]))
    show("mean", means)


if __name__ == "__main__":
    main()
