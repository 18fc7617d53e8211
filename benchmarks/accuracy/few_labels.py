"""How accurate and well calibrated is PMPClassifier, beside tuned probes and Poisson learning?

python benchmarks/accuracy/few_labels.py EMBEDDINGS.npz... [--counts 1 2 5] [--validation]

Poisson learning needs `pip install graphlearning`.
"""

import argparse

import numpy as np

from eigendecay.estimators.classifier.estimator import PMPClassifier
from eigendecay.estimators.classifier.pool import Pool
from protocol import Task, baseline, best_probe, calibration_error, poisson_learning

COLUMNS = ("probe", "linear", "graph", "graph-PL", "ECE lin", "ECE graph")
LEAST_DRAWS = 3


def measure(task, pool, k, draws, propagate):
    """Accuracy and calibration error on each draw."""
    figures = []
    for seed in range(draws):
        rows = task.draw(k, seed)
        model = PMPClassifier(propagate=propagate).fit(
            pool.rows[rows], task.pool_labels[rows], pool
        )
        probabilities = model.predict_proba(task.test)
        correct = model.classes_[probabilities.argmax(axis=1)] == task.test_labels
        figures.append((correct.mean(), calibration_error(probabilities, correct)))
    return np.transpose(figures)


def cell(task, pool, k, most_draws, peer):
    """The best probe's accuracy, our gains over it and over the peer, and our ECE."""
    draws = int(np.clip(2500 // len(task.draw(k, 0)), LEAST_DRAWS, most_draws))
    probe = best_probe(task, k, draws)
    linear, graph = (measure(task, pool, k, draws, propagate) for propagate in (False, True))
    lead = graph[0].mean() - baseline(peer, task, k, draws).mean() if peer else np.nan
    points = 100 * np.array([probe, linear[0].mean() - probe, graph[0].mean() - probe, lead])
    return [*points, linear[1].mean(), graph[1].mean()]


def show(name, figures):
    cells = [f"{x:10.2f}" for x in figures[:4]] + [f"{x:10.3f}" for x in figures[4:]]
    print(f"{name:<34}", *cells, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--counts", nargs="+", type=int, default=[1, 2, 5, 10, 20])
    parser.add_argument("--validation", action="store_true", help="leave the test rows unseen")
    parser.add_argument("--draws", type=int, default=20, help="the most draws for one cell")
    parser.add_argument("--no-peer", action="store_true", help="skip Poisson learning")
    arguments = parser.parse_args()
    print(" " * 34, *(f"{name:>10}" for name in COLUMNS))
    results = {k: [] for k in arguments.counts}
    for path in arguments.files:
        task = Task.load(path, arguments.validation)
        pool, peer = Pool(task.pool), None if arguments.no_peer else poisson_learning(task)
        for k, cells in results.items():
            cells.append(cell(task, pool, k, arguments.draws, peer))
            show(f"{task.name} k={k}", cells[-1])
    for k, cells in results.items():
        show(f"mean k={k}", np.mean(cells, axis=0))
    if few := [row for k, cells in results.items() if k <= 5 for row in cells]:
        show("mean up to k=5", np.mean(few, axis=0))


if __name__ == "__main__":
    main()
