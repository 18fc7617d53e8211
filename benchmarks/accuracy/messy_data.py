"""What do unequal labels, and corrupt rows in the pool, cost the classifier and the forecast?

python benchmarks/accuracy/messy_data.py EMBEDDINGS.npz...
"""

import argparse
import warnings

import numpy as np

from eigendecay import OutlierWarning, PMPClassifier, Pool, forecast
from protocol import Task

DRAWS = 5
CORRUPTIONS = {
    "-9999": lambda rows: np.full_like(rows, -9999),
    "x 1,000": lambda rows: 1000 * rows,
    "x 3": lambda rows: 3 * rows,
    "zeros": np.zeros_like,
    "one cell": lambda rows: np.where(np.eye(*rows.shape), -9999, rows),
}


def accuracy(task, rows, pool):
    model = PMPClassifier().fit(task.pool[rows], task.pool_labels[rows], pool)
    return 100 * task.accuracy(model.predict(task.test))


def unequal_labels(task):
    """The change in accuracy when one class gets ten times more labels than the others have."""
    pool, classes = Pool(task.pool), np.unique(task.pool_labels)
    for k in (1, 5):
        changes = []
        for seed in range(DRAWS):
            equal, more = task.draw(k, seed), task.draw(11 * k, seed)
            more = np.union1d(equal, more[task.pool_labels[more] == classes[seed % len(classes)]])
            changes.append(accuracy(task, more, pool) - accuracy(task, equal, pool))
        yield f"{np.mean(changes):+.1f}"


def corrupt_rows(task):
    """The change in 5-shot accuracy, and in the forecast for 50, with 1% of the pool corrupt."""
    draws = [task.draw(5, seed) for seed in range(DRAWS)]
    unlabelled = np.setdiff1d(np.arange(len(task.pool)), np.concatenate(draws))
    bad = unlabelled[: len(task.pool) // 100]

    def figures(rows):
        pool, few = Pool(rows), draws[0]
        later = forecast(rows[few], task.pool_labels[few], [10 * len(few)], pool).accuracy[0]
        return np.array([np.mean([accuracy(task, draw, pool) for draw in draws]), 100 * later])

    clean = figures(task.pool)
    for corrupt in CORRUPTIONS.values():
        rows = task.pool.copy()
        rows[bad] = corrupt(rows[bad])
        yield "{:+.1f} / {:+.1f}".format(*figures(rows) - clean)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    warnings.simplefilter("ignore", OutlierWarning)
    print("| File | 1 + 10 | 5 + 50 |", " | ".join(CORRUPTIONS), "|")
    for task in map(Task.load, parser.parse_args().files):
        print("|", " | ".join([task.name, *unequal_labels(task), *corrupt_rows(task)]), "|")


if __name__ == "__main__":
    main()
