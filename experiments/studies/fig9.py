"""Figure 9: PMP on Barlow Twins when every image has its label."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from eigendecay.experiments.compact_values import outline
from eigendecay.experiments.evaluation.settings import Grid, Recipe
from eigendecay.experiments.studies._shared.scales import CIFAR10, TABLE_SETUPS
from eigendecay.experiments.study import Workspace
from eigendecay.experiments.sweeps.inputs import Net, Source
from eigendecay.experiments.sweeps.jobs import Job, sweep

if TYPE_CHECKING:
    from eigendecay.experiments.sweeps.cache import Cache

SUMMARY = "PMP's exponent when all the labels are known"
COST = "2 core-minutes after fig3"
PAPER_COST = "ImageNet through ResNet-50"


@dataclass(frozen=True)
class Settings:
    net: Net
    images: Source
    test: Source
    probe: Recipe
    betas: tuple[float, ...] = Grid().betas
    weight_decay: float = 0.0001


SCALES = {
    scale: Settings(b.nets[0], replace(b.labels[0].pool, limit=None), b.test, b.grid.probe)
    for scale, b in TABLE_SETUPS.items()
}
# The small encoder's own exponent is about twice ResNet-50's, so the range is too.
SCALES["cpu"] = replace(
    SCALES["cpu"], test=CIFAR10.test(), betas=tuple(2 * beta for beta in Grid().betas)
)


def all_labels(cache: "Cache", config: Settings) -> dict[str, Any]:
    from eigendecay.experiments.studies._shared.probing import Probing

    probing = Probing(cache, config.net, config.images, config.test)
    settings = [(beta, config.weight_decay) for beta in (None, *config.betas)]
    plain, *pmp = probing.fixed(settings, config.probe)
    spectrum = probing.spectrum
    return {
        "beta": spectrum.beta,
        "spectrum": outline(spectrum.eigenvalues),
        "LP": plain,
        "PMP": pmp,
    }


def run(config: Settings, workspace: Workspace) -> dict[str, Any]:
    return sweep(workspace, [Job({"encoder": config.net.label}, all_labels, (config,))])
