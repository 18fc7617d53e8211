"""A linear encoder's exponent against the depth of its projector."""

from typing import Unpack

import numpy as np
from matplotlib.figure import Figure

from eigendecay.experiments.result import Result
from eigendecay.paper_figs.studies._shared.marks import LOSSES
from eigendecay.paper_figs.style import Into, panels, styled


@styled
def depth(result: Result, **into: Unpack[Into]) -> Figure:
    config = result.config
    figure, (axes,) = panels(
        f"Linear nets of width {config['width']}, {result.scale} scale (a dot for each seed)",
        size=(5.2, 3.6),
        into=into,
    )
    depths = config["projector_depths"]
    axes.axhline(config["beta"], color="C7", linestyle=":", label="input")
    axes.plot(depths, result.data["predicted"], color="C0", label="Cor 3.4")
    for (loss, exponents), mark in zip(result.data["losses"].items(), ("C0o", "C1s"), strict=True):
        axes.plot(np.repeat(depths, config["seeds"]), np.ravel(exponents), mark, label=LOSSES[loss])
    axes.set(xlabel="projector depth", ylabel=r"encoder's exponent $\beta$", xticks=depths)
    axes.set_ylim(bottom=0)
    axes.legend(loc="lower right", ncols=2)
    return figure


FIGURES = {"linear_depth": depth}
