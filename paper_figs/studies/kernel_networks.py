"""Trained networks' test error beside the tangent kernel's, and their distance from its fit."""

from typing import Unpack

import numpy as np
from matplotlib.figure import Figure

from eigendecay.experiments.result import Result
from eigendecay.paper_figs.studies._shared.marks import learning_curves
from eigendecay.paper_figs.style import Into, panels, point_style, styled


@styled
def widths(result: Result, **into: Unpack[Into]) -> Figure:
    config, networks = result.config, result.data["networks"]
    figure, (curves, gaps) = panels(
        f"ReLU networks of depth {config['depth']}, trained by gradient descent on the sphere in "
        f"dimension {config['dimension']}, {result.scale} scale",
        columns=2,
        into=into,
    )
    learning_curves(curves, result.data["kernel"], "k", "theory (dots: kernel regression)")
    for i, each in enumerate(networks):
        label = f"width {each['width']:,}"
        curves.errorbar(
            each["sizes"], each["observed"], each["stderr"], label=label, **point_style(i)
        )
    curves.set_title("Learning curves")
    curves.legend()

    width, gap = np.array(config["widths"]), np.array([each["gap"] for each in networks])
    for column, mark in ((0, "s:"), (-1, "o-")):
        gaps.loglog(
            width, gap[:, column], mark, color="C7", label=f"{config['sizes'][column]} rows"
        )
    gaps.plot(width, gap[-1, -1] * width[-1] / width / 2, "k--", label=r"$\propto 1$ / width")
    gaps.set(title="Distance from the kernel's fit", xlabel="width", ylabel="mean squared gap")
    gaps.legend()
    return figure


FIGURES = {"kernel_networks": widths}
