"""PMP's exponent against weight decay."""

from typing import Unpack

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from eigendecay.experiments.result import Result
from eigendecay.paper_figs.studies._shared.captions import caption, data_name, encoders, labels_name
from eigendecay.paper_figs.style import Into, panels, styled


@styled
def decays(result: Result, **into: Unpack[Into]) -> Figure:
    labels, grid, found = result.config["labels"], result.config["grid"], result.data["runs"]
    title = "PMP's exponent at each weight decay. A star is a line's best point"
    draws = f", mean of {labels['draws']} draws" if labels["draws"] > 1 else ""
    detail = f"{data_name(labels['images'])}, labels: {labels_name(labels['name'])}{draws}"
    title = caption(result, f"{title}\n{encoders(result.config['nets'])}", detail)
    figure, axes = panels(title, len(result.config["nets"]), size=(3.4, 3.5), into=into)
    colours = colormaps["viridis_r"](np.linspace(0.1, 1, len(grid["decays"])))
    for ax, run in zip(axes, found, strict=False):
        means = np.mean(run["accuracy"], axis=0)
        for decay, colour, line in zip(grid["decays"], colours, means[:, 1:], strict=True):
            ax.plot(grid["betas"], line, ".-", color=colour, label=f"decay {decay:g}")
            ax.plot(grid["betas"][line.argmax()], line.max(), "*", color=colour, markersize=9)
        ax.axhline(means[:, 0].max(), color="C1", ls="--", lw=1, label="plain, at its best decay")
        ax.set(title=run["encoder"], xlabel=r"exponent $\beta$", ylabel="test accuracy (%)")
    handles, _ = axes[0].get_legend_handles_labels()
    figure.legend(handles=handles, loc="outside lower center", ncols=2 * len(axes) + 1)
    return figure


FIGURES = {"fig10_weight_decay": decays}
