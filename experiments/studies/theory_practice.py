"""The paper's theory laid over its trained encoders, which the paper does not plot."""

from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from eigendecay.estimators.spectrum.covariance import Spectrum
from eigendecay.experiments.compact_values import digits
from eigendecay.experiments.studies._shared.scales import BARLOW_AND_SIMCLR, FIGURE_SETUPS
from eigendecay.experiments.study import Workspace
from eigendecay.experiments.sweeps.inputs import Source, Trained
from eigendecay.experiments.sweeps.jobs import Job, sweep
from eigendecay.theory.deep_linear import encoder_exponent
from eigendecay.theory.spectrum import fit_power_law
from eigendecay.theory.whitening import barlow_loss, cross_correlation, whitening_bound

if TYPE_CHECKING:
    from eigendecay.experiments.sweeps.cache import Cache

SUMMARY = "Prop 3.1, Cor 3.4 and the learning curves, against trained encoders"
COST = "4 core-minutes after fig3 and fig6"
PAPER_COST = "1 ResNet-18 run beside those of fig4 and fig6"


@dataclass(frozen=True)
class Settings:
    """``bounded``, ``deepened`` and ``learning`` are the encoders of the three comparisons."""

    bounded: tuple[Trained, ...]
    deepened: tuple[Trained, ...]
    learning: tuple[Trained, ...]
    pool: Source
    test: Source
    encoder_layers: int
    betas: tuple[float, ...] = (1.0, 2.0)


def _settings(scale: str, encoder_layers: int) -> Settings:
    s = FIGURE_SETUPS[scale]
    # A narrow projector under a strong rho has the best chance of a loss that bounds anything.
    narrow = s.barlow.but(projector_width=8, rho=1.0)
    deepened = (s.barlow.but(projector_depth=d, seed=i) for i, d in product(s.seeds, s.depths))
    return Settings(
        (s.barlow.but(rho=s.rhos[0]), s.barlow.but(rho=s.rhos[-1]), narrow),
        tuple(deepened),
        (*BARLOW_AND_SIMCLR[scale], s.supervised),
        s.pool,
        s.test,
        encoder_layers,
    )


SCALES = {
    "smoke": _settings("smoke", 2),
    "cpu": _settings("cpu", 4),
    "paper": _settings("paper", 17),
}


def bound(cache: "Cache", net: Trained, images: Source) -> dict[str, Any]:
    """One view's projector spectrum, and where the loss between two views confines it."""
    from eigendecay.experiments.studies._shared.projected_views import projected_views

    first, second = projected_views(cache.run(net), cache.images(images))
    rho, variances = net.config.rho, first.var(axis=0, dtype=np.float64)
    loss = barlow_loss(cross_correlation(first, second), rho)
    lower, upper = whitening_bound(loss, rho, variances)
    # Any covariance with this trace has its i-th eigenvalue between 0 and trace / i.
    trivial = variances.sum() / np.arange(1, len(variances) + 1)
    return {
        "loss": loss,
        "allowed_loss": float(rho * (variances.min() / variances.max()) ** 2),
        "eigenvalues": digits(
            Spectrum.from_features(first, standardize=False, keep_outliers=True).eigenvalues
        ),
        "lower": digits(lower),
        "upper": digits(upper),
        "vacuous_below": not lower.any(),
        "vacuous_above": bool((upper >= trivial).all()),
    }


def pixels(cache: "Cache", images: Source, size: int) -> dict[str, Any]:
    items = cache.images(images).framed(size).items
    spectrum = Spectrum.from_features(
        items.reshape(len(items), -1), standardize=False, keep_outliers=True
    )
    return {"eigenvalues": spectrum.eigenvalues.tolist()}


def exponent(cache: "Cache", net: Trained, images: Source, layers: int) -> dict[str, Any]:
    """The exponents of an encoder and of the pixels it sees, on the same ranks, and Cor 3.4's."""
    found = Spectrum.from_features(
        cache.features(net, images), standardize=False, keep_outliers=True
    ).power_law
    values = cache.measured(pixels, images, cache.run(net).inputs["size"]).data["eigenvalues"]
    beta = fit_power_law(values, found.first, found.last).beta
    return {
        "input": beta,
        "measured": found.beta,
        "predicted": encoder_exponent(beta, layers, net.config.projector_depth),
    }


def curves(
    cache: "Cache", net: Trained, images: Source, betas: tuple[float, ...]
) -> dict[str, Any]:
    from eigendecay.estimators.comparison.curves import compare_curves

    found = compare_curves(
        cache.features(net, images), cache.labels(images), betas=betas, keep_outliers=True
    )
    return {
        "curves": [
            {"name": curve.name, "worst_gap": curve.worst_gap, "sizes": curve.sizes.tolist()}
            | {"predicted": digits(curve.predicted_error), "observed": digits(curve.observed_error)}
            | {"stderr": digits(curve.observed_stderr)}
            for curve in found
        ]
    }


def run(config: Settings, workspace: Workspace) -> dict[str, Any]:
    jobs = [
        Job(
            {"part": "bound", "width": net.config.projector_width, "rho": net.config.rho},
            bound,
            (net, config.pool),
        )
        for net in config.bounded
    ]
    jobs += [
        Job(
            {"part": "exponent", "depth": net.config.projector_depth, "seed": net.config.seed},
            exponent,
            (net, config.test, config.encoder_layers),
        )
        for net in config.deepened
    ]
    jobs += [
        Job({"part": "curves", "encoder": net.label}, curves, (net, config.test, config.betas))
        for net in config.learning
    ]
    return sweep(workspace, jobs)
