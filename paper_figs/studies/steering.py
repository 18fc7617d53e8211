"""An exponent that is trained in, beside one from PMP."""

from typing import Any, Unpack

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from eigendecay.experiments.result import Result
from eigendecay.paper_figs.studies._shared.captions import caption, data_name, runs, spectrum
from eigendecay.paper_figs.style import Into, labels_axis, panels, styled


def _title(result: Result, shown: str) -> str:
    net = result.config["net"]
    passes = "1 epoch" if (epochs := net["config"]["epochs"]) == 1 else f"{epochs} epochs"
    return caption(result, shown, f"fast preset, {passes} of {data_name(net['images'])}")


def _colour(result: Result, beta: float | None) -> str:
    return "k" if beta is None else f"C{list(result.config['betas']).index(beta)}"


def _name(beta: float | None) -> str:
    return "no penalty" if beta is None else rf"$\beta$ = {beta:g}"


def _seeds(ax: Axes, points: list[list[Any]], colour: str, label: str) -> None:
    """For each exponent, a dot for each seed's (exponent, accuracy). A line joins their means."""
    if points := [each for each in points if each]:
        ax.plot(*np.transpose([np.mean(each, axis=0) for each in points]), color=colour)
        ax.plot(*np.concatenate(points).T, "o", color=colour, markersize=4, label=label)


@styled
def accuracy(result: Result, **into: Unpack[Into]) -> Figure:
    betas, probes = result.config["betas"], result.config["probes"]
    names = [f"{count} labels per class" for count in probes["per_class"]] + [
        "all the pool's labels"
    ]
    shown = (
        f"Ridge probe against the exponent (dots: seeds, each over {probes['draws']} label draws)"
    )
    figure, axes = panels(_title(result, shown), len(names), size=(3.2, 3.3), into=into)
    plain, *steered = (runs(result, part="accuracy", beta=beta) for beta in (None, *betas))
    for k, (ax, name) in enumerate(zip(axes, names, strict=False)):
        own = [
            [(run["measured"], np.mean(run["accuracy"][k])) for run in seeds]
            for seeds in (plain, *steered)
        ]
        pmp = [[(b, np.mean(run["PMP"][i][k])) for run in plain] for i, b in enumerate(betas)]
        _seeds(ax, own[1:], "C0", "trained with the penalty")
        _seeds(ax, pmp, "C1", "PMP afterwards")
        _seeds(ax, own[:1], "k", "neither")
        ax.set(title=name, xlabel=r"exponent $\beta$", ylabel="test accuracy (%)")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


@styled
def curves(result: Result, **into: Unpack[Into]) -> Figure:
    shown = "Steered spectra and their learning curves (lines: theory; dots: observed)"
    figure, (left, middle, right) = panels(_title(result, shown), 3, size=(3.2, 3.3), into=into)
    for run in runs(result, part="accuracy", seed=result.config["seeds"][0]):
        spectrum(
            left, run["spectrum"], color=_colour(result, run["beta"]), label=_name(run["beta"])
        )
    sizes = result.config["sizes"]
    for run in runs(result, part="curves"):
        for curve in run["curves"]:
            colour = _colour(result, run["beta"] if curve["pmp"] is None else curve["pmp"])
            for ax in [middle] * (curve["pmp"] is None) + [right] * (run["beta"] is None):
                ax.plot(sizes, curve["predicted"], color=colour)
                ax.plot(sizes, curve["observed"], "o", color=colour, markersize=4)
    left.set_title("on test images")
    right.sharey(middle)
    for ax, name in (middle, "trained with the penalty"), (right, "PMP afterwards"):
        labels_axis(ax)
        ax.set(title=name, yscale="linear", ylabel="accuracy (%)")
    figure.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return figure


FIGURES = {"steering_accuracy": accuracy, "steering_curves": curves}
