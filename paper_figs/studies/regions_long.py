"""Figures 9 and 11 of Muthivhi & van Zyl, on MNIST at their 100 epochs."""

from functools import partial
from typing import Unpack

from matplotlib.figure import Figure

from eigendecay.experiments.result import Result
from eigendecay.paper_figs.studies.regions import (
    by_epoch,
    fading,
    final_regions,
    legend,
    runs_of,
    titled,
)
from eigendecay.paper_figs.style import Into, panels, styled


@styled
def training(result: Result, **into: Unpack[Into]) -> Figure:
    images = result.config["images"]
    data = f"{images:,} MNIST images" if images else "MNIST"
    title = "Regions (mean over planes) and accuracy through training, for one seed"
    figure, axes = panels(titled(result, title, data), 3, into=into)
    groups = runs_of(result, "mnist")
    for ax, signal in zip(axes, ("regions", "accuracy"), strict=False):
        by_epoch(ax, groups, signal, result.config["epochs"])
    fading(axes[2], groups, "regions", "accuracy")
    axes[2].set_title("darker with each epoch")
    legend(figure, axes[2])
    return figure


FIGURES = {
    "regions_long_training": training,
    "regions_long_fig11": partial(final_regions, "mnist"),
}
