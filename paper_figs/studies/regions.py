"""Figures 9 to 12 of Muthivhi & van Zyl, and regions beside He & Ozay's spectra."""

from functools import partial
from typing import Unpack

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.stats import spearmanr

from eigendecay.experiments.method_names import method_name
from eigendecay.experiments.result import Result
from eigendecay.experiments.studies._shared.region_claims import (
    METHODS,
    MOST_SIDES,
    SIGNALS,
    Trajectory,
    select,
    series,
)
from eigendecay.experiments.studies.regions import decode_picture
from eigendecay.paper_figs.partition import show_boundaries
from eigendecay.paper_figs.studies._shared.captions import caption
from eigendecay.paper_figs.style import COLOURS, Into, panels, styled

DATASETS = {"mnist": "MNIST", "fashion-mnist": "Fashion-MNIST"}
COLOUR = dict(zip(METHODS, COLOURS, strict=False))
# Three of the methods are supervised, so the plain one goes by the paper's name for it.
NAMES = {method: method_name(method) for method in METHODS} | {"supervised": "Classifier"}
MARKER = dict(zip(METHODS, "sssoo^^", strict=True))


def titled(result: Result, title: str, data: str = "MNIST and Fashion-MNIST") -> str:
    return caption(result, title, f"ReLU MLPs on {data}")


def runs_of(result: Result, dataset: str, batch_norm: bool = True) -> dict[str, list[Trajectory]]:
    runs = select(result.data["runs"], dataset=dataset, batch_norm=batch_norm)
    return {method: found for method in METHODS if (found := select(runs, method=method))}


def legend(figure: Figure, axes: Axes) -> None:
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=len(METHODS))


def fading(axes: Axes, groups: dict[str, list[Trajectory]], x: str, y: str) -> None:
    """Each method's mean path from epoch 1, darker as training goes on."""
    for method, runs in groups.items():
        xs, ys = (series(runs, signal).mean(axis=0)[1:] for signal in (x, y))
        style = {"color": COLOUR[method], "marker": MARKER[method]}
        axes.plot(xs, ys, color=COLOUR[method], alpha=0.3, linewidth=0.8)
        axes.scatter(xs, ys, 18, alpha=np.linspace(0.15, 1, len(xs)), linewidths=0, **style)  # type: ignore[arg-type]
        axes.plot(xs[-1], ys[-1], markersize=7, linestyle="", label=NAMES[method], **style)  # type: ignore[arg-type]
    axes.set(xlabel=SIGNALS[x], ylabel=SIGNALS[y])
    axes.locator_params(axis="x", nbins=6)


def by_epoch(axes: Axes, groups: dict[str, list[Trajectory]], signal: str, epochs: int) -> None:
    """Each method's mean, and its range over seeds."""
    for method, runs in groups.items():
        values, colour = series(runs, signal), COLOUR[method]
        at = np.linspace(0, epochs, values.shape[1])
        axes.plot(at, values.mean(axis=0), color=colour, marker=MARKER[method], label=NAMES[method])
        low, high = values.min(axis=0), values.max(axis=0)
        axes.fill_between(at, low, high, color=colour, alpha=0.15, linewidth=0)
    axes.set(xlabel="epoch", ylabel=SIGNALS[signal])
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))


@styled
def count_and_accuracy(result: Result, **into: Unpack[Into]) -> Figure:
    title = "Regions and accuracy, darker with each epoch (mean over seeds and planes)"
    figure, axes = panels(titled(result, title), 2, size=(4.6, 3.9), into=into)
    for ax, (dataset, name) in zip(axes, DATASETS.items(), strict=True):
        fading(ax, runs_of(result, dataset), "regions", "accuracy")
        ax.set_title(name)
    legend(figure, axes[0])
    return figure


@styled
def count_by_epoch(result: Result, **into: Unpack[Into]) -> Figure:
    kinds = [True, False][: 1 + bool(result.config["seeds_without_batch_norm"])]
    title = "Regions through training (mean over planes; range over seeds)"
    figure, axes = panels(titled(result, title), 2, len(kinds), into=into)
    cells = [(dataset, kind) for kind in kinds for dataset in DATASETS]
    for ax, (dataset, batch_norm) in zip(axes, cells, strict=True):
        by_epoch(ax, runs_of(result, dataset, batch_norm), "regions", result.config["epochs"])
        title = f"{DATASETS[dataset]}, {'with' if batch_norm else 'without'} batch norm"
        ax.set(title=title, ylim=0)
    legend(figure, axes[0])
    return figure


@styled
def shapes(result: Result, **into: Unpack[Into]) -> Figure:
    title = "Shapes of regions (median, quartiles, and 5% to 95%)"
    figure, axes = panels(titled(result, title, "Fashion-MNIST"), 3, 3, size=(3.2, 2.3), into=into)
    groups = runs_of(result, "fashion-mnist")
    labels = {"area": "area / square", "eccentricity": "eccentricity", "sides": "share of regions"}
    for column, method in enumerate(("supcon", "simclr", "simsiam")):
        axes[column].set_title(NAMES[method])
        for row, (key, label) in enumerate(labels.items() if method in groups else ()):
            ax, values = axes[3 * row + column], np.mean([r[key] for r in groups[method]], axis=0).T
            epochs = range(values.shape[1])
            if key == "sides":
                names = [*(f"{k} sides" for k in range(3, MOST_SIDES)), f"{MOST_SIDES} or more"]
                ax.stackplot(epochs, values, labels=names)
            else:
                ax.plot(values[2], color=COLOUR[method])
                for k in (0, 1):
                    ax.fill_between(
                        epochs,
                        values[k],
                        values[-1 - k],
                        color=COLOUR[method],
                        alpha=0.2,
                        linewidth=0,
                    )
                ax.set_yscale("log")
                ax.tick_params(which="minor", labelleft=False)
            if column:
                ax.sharey(axes[3 * row])
            ax.set(ylabel="" if column else label, xlabel="epoch" if row == 2 else "")
            ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend(figure, axes[-1])
    return figure


@styled
def final_regions(dataset: str, result: Result, **into: Unpack[Into]) -> Figure:
    title = f"Regions on one plane at epoch {result.config['epochs']}"
    figure, axes = panels(
        titled(result, title, DATASETS[dataset]), 4, 2, size=(2.75, 2.9), into=into
    )
    pictures = result.data["pictures"].get(dataset, {})
    for ax, method in zip(axes, [*METHODS[:3], "", *METHODS[3:]], strict=True):
        ax.set(xticks=[], yticks=[], visible=method in pictures)
        if picture := pictures.get(method):
            ink = decode_picture(picture["ink"], result.config["pixels"])
            show_boundaries(ax, ink, 1.0, picture["points"], darkness=0.7)
            ax.set_title(f"{NAMES[method]}: {picture['regions']:,}")
    return figure


@styled
def count_and_spectrum(result: Result, **into: Unpack[Into]) -> Figure:
    title = "Regions and the encoder's spectrum, darker with each epoch"
    figure, axes = panels(titled(result, title), 2, 2, into=into)
    cells = [(dataset, signal) for dataset in DATASETS for signal in ("nesum", "beta")]
    for ax, (dataset, signal) in zip(axes, cells, strict=True):
        fading(ax, runs_of(result, dataset), signal, "regions")
        runs = select(result.data["runs"], dataset=dataset, batch_norm=True)
        rho = spearmanr(*(series(runs, key)[:, -1] for key in (signal, "regions"))).statistic
        ax.set_title(f"{DATASETS[dataset]}: final rank correlation {rho:.2f}")
    legend(figure, axes[0])
    return figure


@styled
def collapse(result: Result, **into: Unpack[Into]) -> Figure:
    found = result.data["collapse"]
    title = "SimSiam with and without its stop-gradient, one line per seed"
    figure, axes = panels(
        titled(result, title, DATASETS[found["forced"][0]["dataset"]]),
        4,
        2,
        size=(2.9, 2.4),
        into=into,
    )
    kinds = {"healthy": "with stop-gradient", "forced": "without"}
    for ax, (signal, label) in zip(axes, SIGNALS.items(), strict=False):
        for colour, (kind, name) in zip(COLOURS, kinds.items(), strict=False):
            values = series(found[kind], signal)
            steps = np.linspace(0, found[kind][0]["steps"], values.shape[1])
            ax.plot(steps, values.T, color=colour, linewidth=1)[0].set_label(name)
        for step, row in zip(found["warnings"][signal], values, strict=True):
            if step is not None:
                ax.plot(step, np.interp(step, steps, row), "kv", label="warns from here on")
        ax.set(title=label, xlabel="step")
    handles = {h.get_label(): h for ax in axes for h in ax.get_legend_handles_labels()[0]}
    axes[-1].legend(handles=handles.values(), loc="center")
    axes[-1].axis("off")
    return figure


FIGURES = {
    "regions_fig9_accuracy": count_and_accuracy,
    "regions_fig10_shapes": shapes,
    "regions_fig11_mnist": partial(final_regions, "mnist"),
    "regions_fig12_fashion_mnist": partial(final_regions, "fashion-mnist"),
    "regions_epochs": count_by_epoch,
    "regions_spectrum": count_and_spectrum,
    "regions_collapse": collapse,
}
