"""Accuracy against an exponent that is trained in, beside the same exponent from PMP afterwards.

The paper moves the spectrum only through rho and the projector's depth, which change other things
too. The probe is ridge regression, since that is the learner whose curves the theory predicts.
"""

from dataclasses import dataclass, replace
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from eigendecay.arrays import Array
from eigendecay.estimators.spectrum.covariance import Spectrum
from eigendecay.experiments.compact_values import digits, outline
from eigendecay.experiments.config import PRESETS, Config
from eigendecay.experiments.evaluation.splits import draw_labelled
from eigendecay.experiments.study import Workspace
from eigendecay.experiments.sweeps.inputs import Source, Trained
from eigendecay.experiments.sweeps.jobs import Job, sweep
from eigendecay.theory.pmp import pmp_gains

if TYPE_CHECKING:
    from eigendecay.experiments.sweeps.cache import Cache

SUMMARY = "Accuracy against an exponent that a penalty trains in, beside PMP"
COST = "10 core-minutes"
PAPER_COST = "15 runs of the fast preset, of 20 epochs"

# Per unit of the features' total variance. Leave-one-out error on the labelled rows chooses.
RIDGES = np.geomspace(1e-4, 1e2, 13)


@dataclass(frozen=True)
class Probes:
    """``draws`` label sets of each size in ``per_class``, then all the labels of ``pool``."""

    pool: Source
    test: Source
    per_class: tuple[int, ...] = (5, 50)
    draws: int = 30


@dataclass(frozen=True)
class Settings:
    """``net`` has no penalty.

    The curves use the first seed. ``sizes`` count labels in all, and need twice as many images.
    """

    net: Trained
    probes: Probes
    seeds: tuple[int, ...]
    sizes: tuple[int, ...] = (50, 150, 500, 2000)
    betas: tuple[float, ...] = (0.5, 1.0, 1.5, 2.0)


def _fast(images: Source, **changes: Any) -> Trained:
    return Trained(images, Config.from_dict(PRESETS["fast"] | {"probe_images": 200} | changes))


_GRATINGS, _CIFAR10 = Source("gratings"), Source("cifar10")
SCALES = {
    "smoke": Settings(
        _fast(_GRATINGS, widths=(8, 24), projector_width=16, size=8, views="none", batch_size=60),
        Probes(_GRATINGS, _GRATINGS.test(), (5, 10), draws=2),
        seeds=(0,),
        sizes=(30, 60),
        betas=(0.5, 2.0),
    ),
    "cpu": Settings(
        _fast(_CIFAR10, widths=(96, 192, 1024), epochs=1),
        Probes(Source("cifar10", limit=10_000), _CIFAR10.test(5000)),
        seeds=(0,),
    ),
    "paper": Settings(
        _fast(_CIFAR10, epochs=20), Probes(_CIFAR10, _CIFAR10.test()), seeds=(0, 1, 2)
    ),
}


def accuracies(
    cache: "Cache", net: Trained, probes: Probes, pmp_betas: tuple[float, ...]
) -> dict[str, Any]:
    """Test accuracy in percent, [labels][draw], of the standardised features and of each PMP."""
    spectrum = cache.spectrum(net, probes.pool)
    X, X_test = (spectrum.project(cache.features(net, part)) for part in (probes.pool, probes.test))
    y, y_test = cache.labels(probes.pool), cache.labels(probes.test)
    label_sets = [
        [draw_labelled(y, per_class, draw) for draw in range(probes.draws if per_class else 1)]
        for per_class in (*probes.per_class, None)
    ]

    def scores(gains: Array) -> list[list[float]]:
        train, test = X * gains[: spectrum.rank], X_test * gains[: spectrum.rank]
        return [
            [_ridge(train[rows], y[rows], test, y_test) for rows in each] for each in label_sets
        ]

    held_out = Spectrum.from_features(cache.features(net, probes.test), keep_outliers=True)
    return {
        "measured": held_out.beta,
        "spectrum": outline(held_out.eigenvalues),
        "accuracy": scores(np.ones(spectrum.rank)),
        "PMP": [scores(pmp_gains(spectrum.eigenvalues, beta)) for beta in pmp_betas],
    }


def _ridge(X: Array, y: Array, X_test: Array, y_test: Array) -> float:
    from sklearn.linear_model import RidgeClassifierCV

    probe = RidgeClassifierCV(RIDGES * X.var(axis=0).sum()).fit(X, y)
    return round(100 * float(probe.score(X_test, y_test)), 2)


def curves(
    cache: "Cache", net: Trained, pool: Source, sizes: tuple[int, ...], pmp_betas: tuple[float, ...]
) -> dict[str, Any]:
    """Predicted and observed accuracy within the pool: without PMP, then with each."""
    from eigendecay.estimators.comparison.curves import compare_curves

    X, y = cache.features(net, pool), cache.labels(pool)
    return {
        "curves": [
            {"pmp": curve.beta, "worst_gap": curve.worst_gap}
            | {"predicted": digits(100 * np.asarray(curve.predicted_accuracy))}
            | {"observed": digits(100 * np.asarray(curve.observed_accuracy))}
            for curve in compare_curves(X, y, sizes, betas=pmp_betas, repeats=4, keep_outliers=True)
        ]
    }


def run(config: Settings, workspace: Workspace) -> dict[str, Any]:
    # PMP is applied to the encoder without a penalty.
    pmp = {None: config.betas} | dict.fromkeys(config.betas, ())
    jobs = [
        Job(
            {"part": "accuracy", "beta": beta, "seed": seed},
            accuracies,
            (config.net.but(beta=beta, seed=seed), config.probes, pmp[beta]),
        )
        for seed, beta in product(config.seeds, pmp)
    ]
    first = config.net.but(seed=config.seeds[0])
    pool = replace(config.probes.pool, limit=2 * max(config.sizes))
    jobs += [
        Job(
            {"part": "curves", "beta": beta},
            curves,
            (first.but(beta=beta), pool, config.sizes, then),
        )
        for beta, then in pmp.items()
    ]
    return sweep(workspace, jobs)
