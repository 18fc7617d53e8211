"""Figure 8: how near each encoder's Gram matrix is to that of the classes."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from eigendecay.arrays import Array
from eigendecay.estimators.classifier.neighbours import unit
from eigendecay.estimators.spectrum.covariance import Spectrum
from eigendecay.experiments.compact_values import outline, pack
from eigendecay.experiments.studies._shared.scales import FIGURE_SETUPS
from eigendecay.experiments.study import Workspace
from eigendecay.experiments.sweeps.inputs import Source, Trained
from eigendecay.experiments.sweeps.jobs import Job, sweep

if TYPE_CHECKING:
    from eigendecay.experiments.sweeps.cache import Cache

SUMMARY = "Gram matrices of self-supervised and supervised features"
COST = "seconds after fig6"
PAPER_COST = "3 of fig6's runs"


@dataclass(frozen=True)
class Settings:
    """The picture has every ``stride``-th of the images, once they are sorted by class."""

    nets: tuple[Trained, ...]
    images: Source
    stride: int


SCALES = {
    scale: Settings(setup.methods, replace(setup.test, limit=1000), 4 if scale == "cpu" else 1)
    for scale, setup in FIGURE_SETUPS.items()
}


def alignment(first: Array, second: Array) -> float:
    """The cosine between two Gram matrices once their features are centred (linear CKA).

    >>> round(alignment(np.eye(3), 2 * np.eye(3) + 5), 9)
    1.0
    """
    a, b = (K - K.mean(axis=0) - K.mean(axis=1)[:, None] + K.mean() for K in (first, second))
    return float(np.vdot(a, b) / (np.linalg.norm(a) * np.linalg.norm(b)))


def gram(cache: "Cache", net: Trained, images: Source, stride: int) -> dict[str, Any]:
    """``cosines`` holds the picture's entries in hundredths. After a ReLU none is negative."""
    X, y = cache.features(net, images), cache.labels(images)
    order = np.argsort(y, kind="stable")
    rows, y = unit(X[order].astype(np.float64)), y[order]
    cosines, classes = rows @ rows.T, len(np.unique(y))
    values = Spectrum.from_features(X, standardize=False, keep_outliers=True).eigenvalues
    return {
        "spectrum": outline(values),
        "class_share": float(values[: classes - 1].sum() / values.sum()),
        "alignment": alignment(cosines, 1.0 * (y == y[:, None])),
        "classes": y[::stride].tolist(),
        "cosines": pack(np.rint(100 * cosines[::stride, ::stride])),
    }


def run(config: Settings, workspace: Workspace) -> dict[str, Any]:
    shown = config.images, config.stride
    return sweep(workspace, [Job({"encoder": n.label}, gram, (n, *shown)) for n in config.nets])
