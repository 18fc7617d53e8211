"""Which measures put encoders in the order of their probe accuracy, and how sure is a lead?

    python benchmarks/accuracy/encoder_ranking.py OUT/*/*/*.npz

Each file is DATA/FAMILY/NAME.npz with ``X`` and ``y``, as ``encoder_set.py`` writes them. The files
of one DATA have the same rows. The truth is the leave-one-out accuracy of a tuned ridge probe on up
to 3,000 labels. Each figure is a Spearman correlation with it, averaged over draws of the labels.

"eigendecay" has the package's weights, and "held out" has weights fitted without the family that
they score. Both put collapsed files last. ``--fit`` names the DATA to fit on. The weights fitted
to all of their families are printed for ``constants.py``, with the larger of the doubts across and
within families.
"""

import argparse
from itertools import combinations
from pathlib import Path

import numpy as np
from joblib import Memory
from scipy.optimize import minimize_scalar, nnls
from scipy.special import expit, log_expit, ndtri
from scipy.stats import spearmanr

from eigendecay.estimators.ranking.measures import Measures
from eigendecay.estimators.ranking.order import SURE, weighting
from eigendecay.estimators.ranking.samples import MOST_ROWS
from ranking_peers import intrinsic_dimension, lidar, log_evidence

# Labels per class, and the number of draws.
DRAWS = {0: 1, 2: 8, 5: 8, 20: 3, 100: 1}
LEAST_FAMILY = 4


def drawn(y, k, seed):
    order = np.random.default_rng(seed).permutation(len(y))
    return np.concatenate([order[y[order] == label][:k] for label in np.unique(y)])


def measure(path, stamp):
    """``stamp`` only tells the cache when the file has changed."""
    with np.load(path) as file:
        X, y = file["X"][:MOST_ROWS], file["y"][:MOST_ROWS]
    own = Measures(X)
    spectrum, copies = own.spectrum, path.with_suffix(".copies.npy")
    draws = {k: [drawn(y, k, seed) for seed in range(count)] for k, count in DRAWS.items()}
    terms = {k: np.array([own.terms(X[i], y[i]) for i in draws[k]]) for k in DRAWS}
    alone = {
        "width": X.shape[1],
        "NESum": spectrum.nesum,
        "exponent, negated": -spectrum.beta,
        "exponent, near 1": -abs(spectrum.beta - 1),
        "RankMe": spectrum.rankme,
        "intrinsic dimension, negated": -intrinsic_dimension(X),
        "LiDAR": lidar(np.load(copies)) if copies.exists() else np.nan,
        "signal rank": own.signal_rank,
        "hubness": own.hubness,
        "length spread, negated": -own.length_spread,
        "LogME, 5 per class": [log_evidence(X[i], y[i]) for i in draws[5]],
        "leave-one-out accuracy, 5 per class": terms[5][:, 4],
        "label fit, 5 per class": terms[5][:, 3],
    }
    return {"accuracy": own.probe_accuracy(X, y), "collapsed": spectrum.collapsed} | {
        "alone": alone,
        "terms": terms,
        "labels": {k: len(draws[k][0]) for k in DRAWS},
    }


class Encoders:
    def __init__(self, paths, records):
        self.records = records
        self.data = np.array([path.resolve().parents[1].name for path in paths])
        self.family = np.array([path.resolve().parent.name for path in paths])
        self.accuracy, self.collapsed = (
            np.array([record[key] for record in records]) for key in ("accuracy", "collapsed")
        )
        self.sets = {name: self.data == name for name in dict.fromkeys(self.data)}
        groups = (rows & (self.family == f) for rows in self.sets.values() for f in {*self.family})
        self.families = [rows for rows in groups if rows.sum() >= LEAST_FAMILY]

    def terms(self, k):
        """Of shape (encoders, draws, terms)."""
        return np.array([record["terms"][k] for record in self.records])

    def fit(self, k, among):
        """Weights of at least 0 for the accuracy's probit, with a free level for each DATA."""
        A, b = [], []
        for rows in (rows & among & ~self.collapsed for rows in self.sets.values()):
            if rows.any():
                terms, truth = self.terms(k)[rows], ndtri(self.accuracy[rows].clip(1e-3, 0.999))
                A.append((terms - terms.mean(axis=0)).reshape(-1, terms.shape[2]))
                b.append(np.repeat(truth - truth.mean(), terms.shape[1]))
        return nnls(np.vstack(A), np.concatenate(b))[0] if A else np.nan * self.terms(k)[0, 0]

    def scores(self, k, weights):
        """Each DATA's are centred, so that scores from different weights have one level."""
        found = self.terms(k) @ weights
        for rows in self.sets.values():
            found[rows] -= found[rows & ~self.collapsed].mean(axis=0)
        return np.where(self.collapsed[:, None], -1e9, found)

    def held_out(self, k, among):
        found = np.empty(self.terms(k).shape[:2])
        for rows in (self.family == name for name in {*self.family}):
            found[rows] = self.scores(k, self.fit(k, among & ~rows))[rows]
        return found

    def correlation(self, scores, rows):
        """A measure that cannot tell the rows apart has 0."""
        rows = rows & ~np.isnan(scores[:, 0])
        found = (
            [
                spearmanr(draw, self.accuracy[rows])[0] if np.ptp(draw) else 0
                for draw in scores[rows].T
            ]
            if rows.sum() > 1
            else [np.nan]
        )
        return np.mean(found)

    def line(self, name, scores):
        scores = np.reshape(scores, (len(self.records), -1))
        across = [self.correlation(scores, rows) for rows in self.sets.values()]
        within = np.array([self.correlation(scores, rows) for rows in self.families])
        sizes = np.array([rows.sum() for rows in self.families]) * ~np.isnan(within)
        across.append(np.nansum(within * sizes) / sizes.sum() if sizes.any() else np.nan)
        print(f"| {name} |", " | ".join(f"{value:.2f}" for value in across), "|")

    def leads(self, scores, groups):
        """For each pair in a group and each draw, the lead of the one that is really better."""
        pairs = [
            p for rows in groups for p in combinations(np.flatnonzero(rows & ~self.collapsed), 2)
        ]
        first, second = np.array(pairs, int).reshape(-1, 2).T
        signs = np.sign(self.accuracy[first] - self.accuracy[second])
        return ((scores[first] - scores[second]) * signs[:, None])[signs != 0].ravel()


def fitted_doubt(leads):
    """The scale of a logistic law for how often a lead is right, by maximum likelihood."""
    return minimize_scalar(lambda doubt: -log_expit(leads / doubt).mean(), bounds=(1e-3, 2)).x


def print_reliability(name, leads, doubt):
    claimed, cells = expit(np.abs(leads) / doubt), []
    for low, high in (0.5, 0.7), (0.7, SURE), (SURE, 1.1):
        if (pairs := (claimed >= low) & (claimed < high)).any():
            said, right = claimed[pairs].mean(), np.mean(leads[pairs] > 0)
            cells.append(f"said {said:.0%}, right {right:.0%} ({pairs.mean():.0%} of pairs)")
    print(f"  {name}:", "; ".join(cells))


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--fit", nargs="*", metavar="DATA", help="by default, all")
    parser.add_argument("--cache", type=Path, help="a folder that keeps each file's measures")
    options = parser.parse_args(arguments)
    cached = Memory(options.cache, verbose=0).cache(measure)
    records = [cached(path, path.stat().st_mtime_ns) for path in options.files]
    encoders = Encoders(options.files, records)
    fitting = np.isin(encoders.data, options.fit or encoders.data)

    names = " | ".join(f"{name} ({rows.sum()})" for name, rows in encoders.sets.items())
    print(f"| Measure | {names} | Within families |\n" + "|---" * (len(encoders.sets) + 2) + "|")
    for name in records[0]["alone"]:
        encoders.line(name, [record["alone"][name] for record in records])
    held_out = {k: encoders.held_out(k, fitting) for k in DRAWS}
    for k, labels in records[0]["labels"].items():
        encoders.line(f"eigendecay, {k} per class", encoders.scores(k, weighting(labels)[0]))
        encoders.line(f"held out, {k} per class", held_out[k])
    for k, labels in records[0]["labels"].items():
        across = encoders.leads(held_out[k], encoders.sets.values())
        within = encoders.leads(held_out[k], encoders.families)
        doubt = max(fitted_doubt(leads) for leads in (across, within) if len(leads))
        weights = encoders.fit(k, fitting).round(3).tolist()
        print(f"\n{labels} labels: weights {weights}, doubt {doubt:.3f}")
        print_reliability("across families", across, weighting(labels)[1])
        print_reliability("within families", within, weighting(labels)[1])


if __name__ == "__main__":
    main()
