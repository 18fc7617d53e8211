"""Which values would the constants in eigendecay.estimators.constants take on these embeddings?

python benchmarks/refit_constants.py EMBEDDINGS.npz... [--only NAME...] [--draws 3]

Each constant in turn is scaled down and up, and keeps whichever value has the lowest loss. That is
the Brier score for the classifier's, and the error in accuracy for the forecast's. GAIN_DOUBT is
set for the interval to cover 80%, and GAIN_BETAS to the range of the files' exponents. Only
validation rows are scored: the files' test rows are never read. The constants of `suggest` are
left out: accuracy/suggestions.py measures those.
"""

import argparse
from functools import cache

import numpy as np

from accuracy.protocol import Task
from eigendecay import PMPClassifier, Pool, forecast
from eigendecay.estimators import constants

FACTORS = (1 / 1.4, 1.4)
NAMES = [name for name in vars(constants) if name.isupper() and "SUGGEST_" not in name]
FORECAST = NAMES[NAMES.index("GAIN") :]
BELOW_ONE = ("_SHARE", "_RESTART", "_EXPLAINED", "_BETWEEN")


def label_sets(task, draws):
    """1, 2, 5 and 20 per class; 2 per class and 20 of one; and 5 per class drawn at random."""
    for seed in range(draws):
        yield from (task.draw(k, seed) for k in (1, 2, 5, 20))
        many = task.draw(20, seed)
        yield np.union1d(task.draw(2, seed), many[task.pool_labels[many] == task.pool_labels[seed]])
        yield np.random.default_rng(seed).permutation(len(task.pool))[: len(task.draw(5, seed))]


def classifier_loss(tasks, draws, propagate):
    scores = []
    for task in tasks:
        pool = Pool(task.pool)  # A new one, since it keeps a graph that the constants shape.
        for rows in label_sets(task, draws):
            model = PMPClassifier(propagate=propagate)
            model.fit(task.pool[rows], task.pool_labels[rows], pool)
            truth = model.classes_ == task.test_labels[:, None]
            scores.append(np.square(model.predict_proba(task.test) - truth).sum(axis=1).mean())
    return np.mean(scores)


def forecasts(tasks, draws, reached):
    """From 5 labels per class to 50: rows of the miss, and of whether the interval covers."""
    found = []
    for number, task in enumerate(tasks):
        pool, size = Pool(task.pool), len(task.draw(50, 0))
        for rows in (task.draw(5, seed) for seed in range(draws)):
            f = forecast(task.pool[rows], task.pool_labels[rows], [size], pool)
            truth = reached(number)
            found.append((abs(f.accuracy[0] - truth), f.low[0] <= truth <= f.high[0]))
    return np.mean(found, axis=0)


def refit(name, loss):
    """Set the constant to its best value nearby, and print the losses."""
    current = getattr(constants, name)
    values = [current, *(type(current)(current * factor) for factor in FACTORS)]
    losses = {}
    for value in dict.fromkeys(v for v in values if v < 1 or not name.endswith(BELOW_ONE)):
        setattr(constants, name, value)
        losses[value] = loss()
    setattr(constants, name, best := min(losses, key=losses.get))
    print(
        f"{name} = {best:.3g}  # was {current:g}; loss {losses[current]:.4f} to {losses[best]:.4f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES, metavar="NAME")
    parser.add_argument("--draws", type=int, default=3)
    args = parser.parse_args()
    tasks = [Task.load(path, validation=True) for path in args.files]

    @cache
    def reached(number):
        task, rows = tasks[number], tasks[number].draw(50, 1000)
        model = PMPClassifier().fit(task.pool[rows], task.pool_labels[rows], task.pool)
        return task.accuracy(model.predict(task.test))

    for name in (name for name in NAMES if name in args.only):
        if name == "GAIN_BETAS":
            betas = [Pool(task.pool).spectrum.beta for task in tasks]
            constants.GAIN_BETAS = (round(min(betas), 1), round(max(betas), 1))
            print(f"{name} = {constants.GAIN_BETAS}")
        elif name == "GAIN_DOUBT":
            refit(name, lambda: abs(forecasts(tasks, args.draws, reached)[1] - 0.8))
        elif name in FORECAST:
            refit(name, lambda: forecasts(tasks, args.draws, reached)[0])
        else:
            refit(name, lambda name=name: classifier_loss(tasks, args.draws, "GRAPH" in name))


if __name__ == "__main__":
    main()
