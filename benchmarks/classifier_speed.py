"""Time and memory of PMPClassifier.

python benchmarks/classifier_speed.py tuned EMBEDDINGS.npz   against scikit-learn's tuned probes
python benchmarks/classifier_speed.py imagenet               12,811 x 2,048, 1,000 classes
python benchmarks/classifier_speed.py graph                  a pool of 100,000 x 384
"""

import argparse
import resource
import time
import warnings
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegressionCV, RidgeClassifierCV
from threadpoolctl import threadpool_limits

from eigendecay.estimators.classifier import PMPClassifier
from eigendecay.estimators.pool import Pool
from eigendecay.estimators.spectrum import Spectrum
from eigendecay.theory.pmp import pmp_gains
from protocol import Task
from timing import race, report

EXPONENTS = np.linspace(0, 3, 13)
PEERS = {
    "logistic": partial(LogisticRegressionCV, Cs=10),
    "squared": partial(RidgeClassifierCV, alphas=np.logspace(-2, 5, 10)),
}


def sweep(peer, threads, X, y, pool):
    """The peer at each exponent. It gets one decomposition for all, by our own fast code."""
    spectrum = pool if isinstance(pool, Spectrum) else Spectrum.from_features(pool)
    rows = spectrum.project(X)
    with threadpool_limits(threads), warnings.catch_warnings(action="ignore"):
        for beta in EXPONENTS:
            peer().fit(rows * pmp_gains(spectrum.eigenvalues, beta)[: spectrum.rank], y)


def tuned(path):
    task = Task.load(path)
    rows = task.draw(200 // len(np.unique(task.pool_labels)), 0)
    X, y, prepared = task.pool[rows], task.pool_labels[rows], Pool(task.pool)
    cases = {"from rows": (task.pool,) * 2, "pool prepared": (prepared, prepared.spectrum)}
    for loss, peer in PEERS.items():
        for case, (ours, theirs) in cases.items():
            contestants = {"eigendecay": partial(PMPClassifier(loss=loss).fit, X, y, ours)}
            # On two threads the logistic sweep is many times slower than on one.
            for threads in (1,) if loss == "logistic" else (1, 2):
                name = f"{peer.func.__name__}, {threads} thread(s)"
                contestants[name] = partial(sweep, peer, threads, X, y, theirs)
            seconds = race(contestants, rounds=2 if loss == "logistic" else 7)
            report(f"{loss}, {X.shape} labelled, {len(task.pool)} in the pool, {case}", seconds)


def clusters(rows, width, classes, separation):
    """Classes on a power-law spectrum, with most of their differences in its head."""
    rng, ranks = np.random.default_rng(0), np.arange(1, width + 1, dtype=np.float32)
    centres = rng.standard_normal((classes, width), np.float32) * separation * ranks**-0.25
    rotation = np.linalg.qr(rng.standard_normal((width, width)))[0].astype(np.float32)
    X, y = rng.standard_normal((rows, width), np.float32), np.arange(rows) % classes
    for start in range(0, rows, 4096):
        block = slice(start, start + 4096)
        X[block] = ((X[block] + centres[y[block]]) * ranks**-0.5) @ rotation
    return X, y


def large(labelled, pool, width, classes, separation, propagate):
    X, y = clusters(pool + 2000, width, classes, separation)
    model, start = PMPClassifier(propagate=propagate), time.perf_counter()
    model.fit(X[:labelled], y[:labelled], X_unlabeled=X[:pool])
    fitted = time.perf_counter()
    accuracy = model.score(X[pool:], y[pool:])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(f"{labelled} labelled of {pool} x {width}, {classes} classes: {model.selection_.reason}")
    print(f"  fit {fitted - start:.1f} s, 2,000 predictions {time.perf_counter() - fitted:.2f} s")
    print(f"  peak memory {peak:.2f} GB with the data, accuracy {accuracy:.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=["tuned", "imagenet", "graph"])
    parser.add_argument("file", nargs="?")
    arguments = parser.parse_args()
    if arguments.case == "tuned":
        tuned(arguments.file)
    elif arguments.case == "imagenet":
        large(12_811, 50_000, 2048, 1000, separation=0.6, propagate=False)
    else:
        large(500, 100_000, 384, 100, separation=1.0, propagate=True)


if __name__ == "__main__":
    main()
