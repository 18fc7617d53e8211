"""Figure 6: what PMP gains at each exponent and label count (Appendix C.3)."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from eigendecay.experiments.compact_values import outline
from eigendecay.experiments.evaluation.settings import Recipe
from eigendecay.experiments.studies._shared.scales import FIGURE_SETUPS
from eigendecay.experiments.studies.fig4 import with_untrained
from eigendecay.experiments.study import Workspace
from eigendecay.experiments.sweeps.inputs import Source, Trained
from eigendecay.experiments.sweeps.jobs import Job, sweep
from eigendecay.theory.pmp import pmp_spectrum

if TYPE_CHECKING:
    from eigendecay.experiments.sweeps.cache import Cache

SUMMARY = "PMP's gain against its exponent, over the paper's probe and over a tuned one"
COST = "28 core-minutes after fig4"
PAPER_COST = "33 ResNet-18 runs"


@dataclass(frozen=True)
class Protocol:
    """``splits`` pairs a number of labels per class (None for the whole pool) with its draws."""

    pool: Source
    test: Source
    probe: Recipe
    weight_decay: float
    betas: tuple[float, ...]
    splits: tuple[tuple[int | None, int], ...]


@dataclass(frozen=True)
class Settings:
    nets: tuple[Trained, ...]
    seeds: tuple[int, ...]
    protocol: Protocol


def _settings(
    scale: str,
    simclr_depths: tuple[int, ...],
    betas: tuple[float, ...],
    splits: tuple[tuple[int | None, int], ...],
) -> Settings:
    s = FIGURE_SETUPS[scale]
    nets = (
        *(s.barlow.but(projector_depth=depth) for depth in s.depths),
        *(s.simclr.but(projector_depth=depth) for depth in simclr_depths),
        s.supervised,
    )
    return Settings(nets, s.seeds, Protocol(s.pool, s.test, s.probe, s.weight_decay, betas, splits))


_BETAS = (0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0)
SCALES = {
    "smoke": _settings("smoke", (2,), (0.0, 2.0), ((5, 2), (None, 1))),
    "cpu": _settings("cpu", (1, 4), _BETAS, ((5, 10), (50, 10), (500, 2), (None, 1))),
    "paper": _settings(
        "paper", (1, 2, 3, 4, 5), _BETAS, ((5, 20), (15, 20), (50, 20), (500, 20), (None, 1))
    ),
}


def exponents(cache: "Cache", net: Trained, protocol: Protocol) -> dict[str, Any]:
    """Accuracies [label count][draw][exponent], where the plain probe comes before the exponents.

    Each seed of the encoder has draws of its own.
    """
    from eigendecay.experiments.studies._shared.probing import Probing

    probing, betas = Probing(cache, net, protocol.pool, protocol.test), (None, *protocol.betas)
    settings = [(beta, protocol.weight_decay) for beta in betas]
    draws = [
        [(per_class, net.config.seed * count + draw) for draw in range(count)]
        for per_class, count in protocol.splits
    ]
    values = probing.spectrum.eigenvalues
    return {
        "beta": probing.spectrum.beta,
        "spectrum": outline(values),
        "spectra": [outline(pmp_spectrum(values, beta)) for beta in protocol.betas],
        "fixed": [[probing.fixed(settings, protocol.probe, *d) for d in row] for row in draws],
        "tuned": [[probing.tuned(betas, *d) for d in row] for row in draws],
    }


def run(config: Settings, workspace: Workspace) -> dict[str, Any]:
    jobs = [
        Job(
            {"encoder": net.label, "depth": net.config.projector_depth, "seed": seed},
            exponents,
            (net.but(seed=seed), config.protocol),
        )
        for seed in config.seeds
        for net in config.nets
    ]
    p = config.protocol
    scoring = p.pool, p.test, p.probe, p.weight_decay
    return with_untrained(workspace, sweep(workspace, jobs), config.nets[0], config.seeds, *scoring)
