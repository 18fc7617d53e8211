"""How fast are the spectrum and PMP, beside scikit-learn's PCA and plain numpy?"""

from functools import partial

import numpy as np
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from eigendecay import PMP, Spectrum
from synthetic import clusters
from timing import Comparison, print_comparisons, shape_parser


def pca(X):
    """Its fastest exact solver for the shape. It computes in float32."""
    solver = "covariance_eigh" if len(X) > X.shape[1] else "full"
    return make_pipeline(StandardScaler(), PCA(svd_solver=solver, copy=False)).fit(X)


def numpy_eigenvalues(X):
    """In the input's float32, from the smaller Gram matrix."""
    Z = X - X.mean(axis=0)
    Z /= np.sqrt(np.einsum("ij,ij->j", Z, Z))
    return np.linalg.eigvalsh(Z.T @ Z if len(Z) > Z.shape[1] else Z @ Z.T)


def comparisons(rows, features):
    X, shape = clusters(rows, features)[0], f"{rows:,} x {features:,}"
    yield Comparison(
        "Spectrum.from_features",
        shape,
        lambda: Spectrum.from_features(X).eigenvalues,
        {"`PCA`": partial(pca, X), "numpy in float32": partial(numpy_eigenvalues, X)},
    )
    yield Comparison("PMP.fit", shape, partial(PMP().fit, X), {"`PCA`": partial(pca, X)})
    ours, peer = (partial(model.transform, X) for model in (PMP().fit(X), pca(X)))
    yield Comparison("PMP.transform", shape, ours, {"`PCA`": peer})


if __name__ == "__main__":
    print_comparisons(comparisons(**vars(shape_parser(__doc__, 20_000, 768).parse_args())))
