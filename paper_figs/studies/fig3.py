"""Spectra through training."""

from itertools import product
from typing import Unpack

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from eigendecay.experiments.result import Result
from eigendecay.paper_figs.studies._shared.captions import caption, spectrum, trained
from eigendecay.paper_figs.style import Into, panels, styled


@styled
def spectra(result: Result, **into: Unpack[Into]) -> Figure:
    found = result.data["runs"]
    title = caption(result, "Spectra through training", trained(result.config["nets"][0]))
    figure, axes = panels(title, 2 * len(found), size=(2.8, 3.1), into=into)
    for ax, (run, part) in zip(axes, product(found, ("encoder", "projector")), strict=True):
        last = len(run["epochs"]) - 1
        shown = sorted({0, *np.geomspace(1, last, 4).round().astype(int).tolist()})
        colours = colormaps["viridis_r"](np.linspace(0.1, 1, len(shown)))
        for index, colour in zip(shown, colours, strict=True):
            record = run["epochs"][index]
            spectrum(ax, record[part], color=colour, label=f"epoch {record['epoch']}")
        ends = np.array([1, record[part]["ranks"][-1]])
        ax.plot(ends, 1 / ends, "k--", linewidth=0.8, label="$1 / i$")
        ax.set(title=f"{run['encoder']}: {part}", ylim=(1e-6, 2))
        ax.label_outer()
    figure.legend(handles=axes[0].lines, loc="outside lower center", ncols=6)
    return figure


FIGURES = {"fig3_spectra": spectra}
