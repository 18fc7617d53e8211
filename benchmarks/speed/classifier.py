"""How fast is PMPClassifier, beside the same search with scikit-learn's classifiers?"""

from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, RidgeClassifierCV
from sklearn.preprocessing import normalize
from sklearn.semi_supervised import LabelSpreading

from eigendecay import PMPClassifier, Spectrum
from eigendecay.theory import pmp_gains
from synthetic import CLASSES, clusters
from timing import Comparison, print_comparisons, shape_parser

EXPONENTS = np.linspace(0, 3, 13)
PREDICTED = 20_000, 768


def search(peer, X, y, pool):
    """The peer at each exponent. It gets one decomposition for all, by our own code."""
    spectrum = Spectrum.from_features(pool)
    rows = spectrum.project(X)
    for beta in EXPONENTS:
        peer.fit(rows * pmp_gains(spectrum.eigenvalues, beta)[: spectrum.rank], y)


def label_spreading(y, pool):
    """One setting. The labelled rows are the first of the pool."""
    known = np.append(y, np.full(len(pool) - len(y), -1))
    LabelSpreading(kernel="knn", n_neighbors=15, alpha=0.8).fit(normalize(pool), known)


def fits(labels, rows, features):
    pool, classes = clusters(rows, features)
    X, y = pool[:labels], classes[:labels]
    given = f"{labels} labels in {rows:,} x {features:,}"

    def ours(**settings):
        return partial(PMPClassifier(**settings).fit, X, y, pool)

    logistic = LogisticRegressionCV(cv=min(5, labels // CLASSES))
    peers = {"`LogisticRegressionCV`": partial(search, logistic, X, y, pool)}
    yield Comparison("PMPClassifier.fit", given, ours(), peers, threads_help=False)
    ridge = RidgeClassifierCV(alphas=np.logspace(-2, 5, 10))
    peers = {"`RidgeClassifierCV`": partial(search, ridge, X, y, pool)}
    yield Comparison('fit(loss="squared")', given, ours(loss="squared"), peers)
    peers = {"`LabelSpreading`": partial(label_spreading, y, pool)}
    yield Comparison("fit(propagate=True)", given, ours(propagate=True), peers)


def predictions(rows, features):
    X, y = clusters(rows, features)
    models = PMPClassifier().fit(X[:60], y[:60], X), LogisticRegression().fit(X[:60], y[:60])
    given = f"{rows:,} x {features:,}"
    for job in "predict", "predict_proba":
        ours, peer = (partial(getattr(model, job), X) for model in models)
        yield Comparison(job, given, ours, {"`LogisticRegression`": peer})


if __name__ == "__main__":
    parser = shape_parser(__doc__, 8000, 448)
    parser.add_argument("--labels", type=int, default=240)
    print_comparisons([*fits(**vars(parser.parse_args())), *predictions(*PREDICTED)])
