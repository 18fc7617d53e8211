"""NESum against accuracy."""

import math
from typing import Unpack

import numpy as np
from matplotlib.figure import Figure

from eigendecay.experiments.result import Result
from eigendecay.paper_figs.studies._shared.captions import caption, distinct, runs, trained
from eigendecay.paper_figs.style import MARKERS, Into, panels, styled

PROBES = {"fixed": "the paper's SGD probe", "tuned": "a tuned probe"}


@styled
def whiteness(result: Result, **into: Unpack[Into]) -> Figure:
    config = result.config
    title = "Barlow Twins: whiteness against accuracy. A marker is a run, a line joins the means"
    figure, axes = panels(
        caption(result, title, trained(config["net"])), 2, size=(4.2, 3.7), into=into
    )
    axes[1].sharey(axes[0])
    areas = dict(zip(config["rhos"], np.geomspace(12, 90, len(config["rhos"])), strict=True))
    for ax, (probe, name) in zip(axes, PROBES.items(), strict=True):
        for index, depth in enumerate(config["depths"]):
            found, colour, marker = runs(result, depth=depth), f"C{index}", MARKERS[index]
            x, y, rho = (np.array([run[key] for run in found]) for key in ("nesum", probe, "rho"))
            ax.scatter(x, y, [areas[r] for r in rho], colour, marker=marker, alpha=0.55, lw=0)
            means = [[v[rho == r].mean() for r in sorted(distinct(found, "rho"))] for v in (x, y)]
            ax.plot(*means, color=colour)
            ax.plot([], [], color=colour, marker=marker, label=f"projector depth {depth}")
        if before := [(run["nesum"], run[probe]) for run in result.data.get("untrained", ())]:
            ax.plot(*np.transpose(before), "kx", label="untrained")
        ax.set(title=name, xlabel="encoder's NESum", ylabel="test accuracy (%)")
    for rho, area in areas.items():
        axes[0].scatter([], [], area, "0.5", lw=0, label=rf"$\rho$ = {rho:g}")
    handles, _ = axes[0].get_legend_handles_labels()
    figure.legend(handles=handles, loc="outside lower center", ncols=math.ceil(len(handles) / 2))
    return figure


FIGURES = {"fig4_whiteness": whiteness}
