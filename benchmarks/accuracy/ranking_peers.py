"""Published measures of an encoder, which ``encoder_ranking.py`` sets beside ours."""

import numpy as np
from scipy.linalg import eigh

from eigendecay.theory.spectrum import rankme


def tree_length(distances):
    """Of the minimum spanning tree, by Prim's algorithm."""
    gaps, outside, total = distances[0].copy(), np.arange(len(distances)) > 0, 0.0
    while outside.any():
        joining = np.where(outside, gaps, np.inf).argmin()
        total, outside[joining] = total + gaps[joining], False
        np.minimum(gaps, distances[joining], out=gaps)
    return total


def intrinsic_dimension(X, most=1600):
    """The d for which the spanning tree of n rows has a length of about ``n ** (1 - 1 / d)``."""
    rows = X[:most] - X[:most].mean(axis=0, dtype=np.float64)
    gram = rows @ rows.T
    distances = np.sqrt(np.maximum(gram.diagonal()[:, None] + gram.diagonal() - 2 * gram, 0))
    sizes = len(rows) // np.array([8, 4, 2, 1])
    lengths = [tree_length(distances[:n, :n]) / (n - 1) for n in sizes]
    return -1 / min(np.polyfit(np.log(sizes), np.log(lengths), 1)[0], -1e-3)


def lidar(copies, floor=1e-4):
    """LiDAR (Thilak et al., 2024) of features of shape (images, copies, features).

    It is the effective rank of the covariance between images over that within them. The latter
    gets a ``floor``, in units of its mean eigenvalue. reptrix 0.1.0 takes the spectrum of this
    matrix's own covariance, which about squares the eigenvalues, and so gives lower values.
    """
    means = copies.mean(axis=1, dtype=np.float64)
    within = np.cov((copies - means[:, None]).reshape(-1, means.shape[1]).T)
    within += floor * within.diagonal().mean() * np.eye(len(within))
    return rankme(np.maximum(eigh(np.cov(means.T), within, eigvals_only=True), 0))


def log_evidence(X, y):
    """LogME (You et al., 2021): the best evidence of Bayesian ridge regression, for each class.

    The noise's variance has a closed form, which leaves a search over the ridge.
    """
    rows, targets = X.astype(np.float64), y[:, None] == np.unique(y)
    values, vectors = np.linalg.eigh(rows @ rows.T)
    variances = np.maximum(values, 0) / values.mean() + np.logspace(-6, 3, 46)[:, None]
    noise = 1 / variances @ (vectors.T @ targets) ** 2 / len(y)
    evidence = -(np.log(2 * np.pi * np.e * noise) + np.log(variances).mean(axis=1)[:, None]) / 2
    return evidence.max(axis=0).mean()
