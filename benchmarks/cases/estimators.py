"""The estimators on float32 features, beside scikit-learn or their bare float64 products."""

from collections import deque
from functools import cache, partial

import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cases import OURS, case
from cases.sim import read, sklearn_curve, spread
from classifier_speed import clusters
from eigendecay import PMP, PMPClassifier, Pool, Spectrum, compare_curves, forecast
from eigendecay.theory import pmp_gains
from protocol import label_spreading

SHAPE, FEW = "{:,} x {:,}", "{} labels, a pool of {:,} x {:,}"
SMALL, LARGE, WIDE = (600, 48), (20_000, 768), (400, 4096)
FEW_SMALL, FEW_LARGE = (36, 600, 48), (240, 8000, 448)
CLASSES = 12
EXPONENTS = np.linspace(0, 3, 13)


@cache
def data(rows, width):
    return clusters(rows, width, CLASSES, separation=0.8)


def few(labels, rows, width):
    X, y = data(rows, width)
    return X[:labels], y[:labels], X


def pca(X):
    """Its fastest exact solver for the shape. It computes in float32."""
    solver = "covariance_eigh" if len(X) > X.shape[1] else "full"
    return make_pipeline(StandardScaler(), PCA(svd_solver=solver, copy=False)).fit(X)


def by_numpy(decompose, X):
    """What one would write by hand, in the input's float32 and on the smaller Gram matrix."""
    Z = X - X.mean(axis=0)
    Z /= np.sqrt(np.einsum("ij,ij->j", Z, Z))
    return decompose(Z.T @ Z if len(Z) > Z.shape[1] else Z @ Z.T)


@case("Spectrum.from_features", "peer", SHAPE, SMALL, LARGE, WIDE)
def spectrum(*shape):
    X = data(*shape)[0]
    return {
        OURS: lambda: Spectrum.from_features(X).eigenvalues,
        "scikit-learn's `PCA`": partial(pca, X),
        "numpy in float32": partial(by_numpy, np.linalg.eigvalsh, X),
    }


@case("PMP.fit", "peer", SHAPE, SMALL, LARGE, WIDE)
def pmp_fit(*shape):
    X = data(*shape)[0]
    return {OURS: partial(PMP().fit, X), "scikit-learn's `PCA`": partial(pca, X)}


@case("PMP.transform", "peer", SHAPE, SMALL, LARGE, WIDE)
def pmp_transform(*shape):
    X = data(*shape)[0]
    return {
        OURS: partial(PMP().fit(X).transform, X),
        "scikit-learn's `PCA`": partial(pca(X).transform, X),
    }


def in_batches(consume, *shape):
    batches = np.array_split(data(*shape)[0], shape[0] // 200)
    doubles = [batch.astype(float) for batch in batches]
    return {
        OURS: partial(consume, batches),
        "each batch's product": lambda: deque((batch.T @ batch for batch in doubles), maxlen=0),
    }


def partial_fits(batches):
    pmp = PMP()
    for batch in batches:
        pmp.partial_fit(batch)


STREAMS = {"Spectrum.from_batches": Spectrum.from_batches, "PMP.partial_fit": partial_fits}
for name, consume in STREAMS.items():
    case(name, "floor", SHAPE + ", 200 at a time", SMALL, LARGE)(partial(in_batches, consume))


@case("Spectrum.project", "floor", SHAPE, SMALL, LARGE)
def project(*shape):
    X = data(*shape)[0]
    spectrum = Spectrum.from_features(X)
    floor = partial(np.matmul, X.astype(float), spectrum.axes)
    return {OURS: partial(spectrum.project, X), "one product": floor}


@case("Pool", "floor", SHAPE, SMALL, LARGE)
def pool(*shape):
    X = data(*shape)[0]
    return {OURS: partial(Pool, X), "one product": partial(lambda Z: Z.T @ Z, X.astype(float))}


def sweep(peer, X, y, pool):
    """The peer at each exponent. It gets one decomposition for all, by our own code."""
    spectrum = pool if isinstance(pool, Spectrum) else Spectrum.from_features(pool)
    rows = spectrum.project(X)
    for beta in EXPONENTS:
        peer.fit(rows * pmp_gains(spectrum.eigenvalues, beta)[: spectrum.rank], y)


# On two threads the logistic sweep is many times slower than on one.
@case("PMPClassifier.fit", "peer", FEW, FEW_SMALL, FEW_LARGE, threads_help=False)
def fit(*sizes):
    X, y, pool = few(*sizes)
    peer = LogisticRegressionCV(Cs=10, cv=min(5, len(y) // CLASSES))
    return {
        OURS: partial(PMPClassifier().fit, X, y, pool),
        "`LogisticRegressionCV`": partial(sweep, peer, X, y, pool),
    }


def fit_squared(prepared, *sizes):
    X, y, rows = few(*sizes)
    ours, theirs = (pool := Pool(rows), pool.spectrum) if prepared else (rows, rows)
    peer = RidgeClassifierCV(alphas=np.logspace(-2, 5, 10))
    return {
        OURS: partial(PMPClassifier(loss="squared").fit, X, y, ours),
        "`RidgeClassifierCV`": partial(sweep, peer, X, y, theirs),
    }


for note, prepared in {"squared": False, "squared, from a Pool": True}.items():
    name = f"PMPClassifier.fit({note})"
    case(name, "peer", FEW, FEW_SMALL, FEW_LARGE)(partial(fit_squared, prepared))


@case("PMPClassifier.fit(propagate)", "peer", FEW, FEW_SMALL, FEW_LARGE)
def propagate(*sizes):
    X, y, pool = few(*sizes)
    return {
        OURS: partial(PMPClassifier(propagate=True).fit, X, y, pool),
        "`LabelSpreading`, untuned": partial(label_spreading, pool, np.arange(len(y)), y, X[:1]),
    }


@cache
def fitted(rows, width):
    X, y, pool = few(60, rows, width)
    return PMPClassifier().fit(X, y, pool), LogisticRegression().fit(X, y)


def prediction(method, *shape):
    ours, peer = (partial(getattr(model, method), data(*shape)[0]) for model in fitted(*shape))
    return {OURS: ours, "`LogisticRegression`": peer}


for method in ("decision_function", "predict_proba", "predict"):
    case(f"PMPClassifier.{method}", "peer", SHAPE, SMALL, LARGE)(partial(prediction, method))


def stored(saving, propagate, *sizes):
    model = PMPClassifier(propagate=propagate).fit(*few(*sizes))
    model.save("model.npz")
    arrays = read("model.npz")
    if saving:
        floor = partial(np.savez, "bare.npz", **arrays)
        return {OURS: partial(model.save, "model.npz"), "`numpy.savez`": floor}
    return {OURS: partial(model.load, "model.npz"), "`numpy.load`": partial(read, "model.npz")}


for method in ("save", "load"):
    inputs = "propagate={0}, a pool of {2:,} x {3}", (False, *FEW_SMALL), (True, *FEW_LARGE)
    case(f"PMPClassifier.{method}", "floor", *inputs, threads_help=False)(
        partial(stored, method == "save")
    )


@case("forecast", "floor", FEW, (60, 600, 48), FEW_LARGE)
def outlook(*sizes):
    X, y, rows = few(*sizes)

    def five_fits():
        pool = Pool(rows)
        for fold in range(5):
            train = np.arange(len(y)) // CLASSES % 5 != fold
            PMPClassifier().fit(X[train], y[train], pool)

    return {OURS: partial(forecast, X, y, None, rows), "its five fits": five_fits}


@case("compare_curves", "peer", SHAPE, SMALL, (4000, 320), (240, 3072), threads_help=False)
def curves(*shape):
    X, y = data(*shape)

    def observed_only():
        for fold in range(4):
            rows, Y = (np.roll(a, fold * len(X) // 4, axis=0) for a in (X, np.eye(CLASSES)[y]))
            apart, half = len(X) // 4, len(X) // 2
            model = pca(rows[:apart])
            principal, values = model.transform(rows[apart:]), model[-1].explained_variance_
            shaped = (principal * pmp_gains(values, beta) for beta in (0, 1, 2))
            for Z in (model[0].transform(rows[apart:]), *shaped):
                sklearn_curve(Z, Y[apart:], half, spread(half, 12))

    return {OURS: partial(compare_curves, X, y), "scikit-learn, observing only": observed_only}
