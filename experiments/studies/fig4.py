"""Figure 4: how white Barlow Twins leaves the encoder, against its accuracy (Appendix C.2)."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any

from eigendecay.estimators.spectrum.covariance import Spectrum
from eigendecay.experiments.evaluation.settings import Recipe
from eigendecay.experiments.studies._shared.scales import FIGURE_SETUPS
from eigendecay.experiments.study import Workspace
from eigendecay.experiments.sweeps.inputs import Source, Trained
from eigendecay.experiments.sweeps.jobs import Job, sweep

if TYPE_CHECKING:
    from eigendecay.experiments.sweeps.cache import Cache

SUMMARY = "NESum against accuracy, over projector depth and rho"
COST = "48 core-minutes"
PAPER_COST = "75 ResNet-18 runs"


@dataclass(frozen=True)
class Settings:
    net: Trained
    depths: tuple[int, ...]
    rhos: tuple[float, ...]
    seeds: tuple[int, ...]
    pool: Source
    test: Source
    probe: Recipe
    weight_decay: float


SCALES = {
    scale: Settings(s.barlow, s.depths, s.rhos, s.seeds, s.pool, s.test, s.probe, s.weight_decay)
    for scale, s in FIGURE_SETUPS.items()
}


def whiteness(
    cache: "Cache", net: Trained, pool: Source, test: Source, probe: Recipe, decay: float
) -> dict[str, Any]:
    """NESum is that of the test images' features as they are. Accuracies are in percent."""
    from eigendecay.experiments.studies._shared.probing import Probing

    found = Spectrum.from_features(cache.features(net, test), standardize=False, keep_outliers=True)
    probing = Probing(cache, net, pool, test)
    return {
        "nesum": found.nesum,
        "fixed": probing.fixed([(None, decay)], probe)[0],
        "tuned": probing.tuned([None])[0],
    }


def with_untrained(
    workspace: Workspace, found: dict[str, Any], net: Trained, seeds: Iterable[int], *scoring: Any
) -> dict[str, Any]:
    """Adds ``untrained`` to a sweep: the `whiteness` of the encoder that each seed starts from."""
    jobs = [Job({"seed": i}, whiteness, (net.but(seed=i, epochs=0), *scoring)) for i in seeds]
    before = sweep(workspace, jobs)
    return found | {"untrained": before["runs"], "failed": found["failed"] + before["failed"]}


def run(config: Settings, workspace: Workspace) -> dict[str, Any]:
    scoring = config.pool, config.test, config.probe, config.weight_decay
    jobs = [
        Job(
            {"depth": depth, "rho": rho, "seed": seed},
            whiteness,
            (config.net.but(projector_depth=depth, rho=rho, seed=seed), *scoring),
        )
        for seed, depth, rho in product(config.seeds, config.depths, config.rhos)
    ]
    return with_untrained(workspace, sweep(workspace, jobs), config.net, config.seeds, *scoring)
