"""Figure 7: Figure 4 on STL-10. At cpu scale Fashion-MNIST stands for it."""

from dataclasses import replace

from eigendecay.experiments.studies import fig4
from eigendecay.experiments.studies._shared.scales import FIGURE_SETUPS, STL10_BARLOW
from eigendecay.experiments.studies.fig4 import run
from eigendecay.experiments.sweeps.inputs import Source, Trained

__all__ = ["COST", "SCALES", "SUMMARY", "run"]

SUMMARY = "the same as fig4 on STL-10, or on Fashion-MNIST at cpu scale"
COST = "11 core-minutes"
PAPER_COST = "75 ResNet-18 runs"

_FASHION = replace(FIGURE_SETUPS["cpu"].barlow, images=Source("fashion-mnist"))


def _on(scale: str, net: Trained, labelled: int | None = None) -> fig4.Settings:
    pool = replace(net.images, limit=labelled)
    return replace(fig4.SCALES[scale], net=net, pool=pool, test=pool.test())


SCALES = {
    "smoke": fig4.SCALES["smoke"],
    "cpu": _on("cpu", _FASHION.but(limit=20_000, epochs=1), 5000),
    "paper": _on("paper", STL10_BARLOW),
}
