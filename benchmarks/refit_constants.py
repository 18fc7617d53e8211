"""Which values would the constants in eigendecay.estimators.constants take on these embeddings?

python benchmarks/refit_constants.py EMBEDDINGS.npz... [--only NAME...] [--draws 3]

Each constant in turn is scaled down and up, and keeps whichever value has the lowest Brier score.
Only validation rows are scored: the files' test rows are never read. refit_forecast.py fits the
constants of the accuracy estimate and the forecast, accuracy/suggestions.py measures those of
`suggest`, and accuracy/unbalanced.py those of `novelty`.
"""

import argparse
from itertools import chain, product

import numpy as np

from accuracy.protocol import Task, long_tail, one_in_20, thinned, two_balanced
from eigendecay import PMPClassifier, Pool
from eigendecay.estimators import constants

FACTORS = (1 / 1.4, 1.4)
NAMES = [name for name in vars(constants) if name.isupper()]
NAMES = [name for name in NAMES if not name.startswith(("NOVELTY_", "SUGGEST_"))]
NAMES = NAMES[: NAMES.index("SCARCE_ROWS")]
BELOW_ONE = ("_SHARE", "_RESTART", "_BETWEEN")


def label_sets(task, draws):
    """1, 2, 5 and 20 per class; 2 per class and 20 of one; and 5 per class drawn at random."""
    for seed in range(draws):
        yield from (task.draw(k, seed) for k in (1, 2, 5, 20))
        many = task.draw(20, seed)
        yield np.union1d(task.draw(2, seed), many[task.pool_labels[many] == task.pool_labels[seed]])
        yield np.random.default_rng(seed).permutation(len(task.pool))[: len(task.draw(5, seed))]


def trials(whole, draws):
    """Tasks with their test rows' weights and sets of labels: as given, and on unbalanced pools."""
    yield whole, None, label_sets(whole, draws)
    for seed, kind in product(range(draws), (two_balanced, long_tail, one_in_20)):
        task, weights = thinned(whole, kind, seed)
        yield task, weights, (task.draw(k, seed) for k in (5, 20))


def classifier_loss(tasks, draws, propagate):
    scores = []
    for task, weights, sets in chain.from_iterable(trials(whole, draws) for whole in tasks):
        pool = Pool(task.pool)  # A new one, since it keeps a graph that the constants shape.
        for rows in sets:
            model = PMPClassifier(propagate=propagate)
            model.fit(task.pool[rows], task.pool_labels[rows], pool)
            truth = model.classes_ == task.test_labels[:, None]
            errors = np.square(model.predict_proba(task.test) - truth).sum(axis=1)
            scores.append(np.average(errors, weights=weights))
    return np.mean(scores)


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

    for name in (name for name in NAMES if name in args.only):
        refit(name, lambda name=name: classifier_loss(tasks, args.draws, "GRAPH" in name))


if __name__ == "__main__":
    main()
