"""What a few-label classifier saw, tried and chose."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from eigendecay.estimators.classifier.probe import Probe
from eigendecay.estimators.selection import Selection
from eigendecay.paper_figs.style import (
    COLOURS,
    GivenAxes,
    GivenFigure,
    Into,
    panels,
    plain,
    styled,
)
from eigendecay.theory.pmp import pmp_spectrum


@styled
def selection_figure(
    model: Probe, title: str, *, ax: GivenAxes = None, figure: GivenFigure = None
) -> Figure:
    """Draw what a fitted classifier saw, tried and chose.

    The panels are the spectrum before and after PMP, and the held-out score by exponent and ridge.
    Pass ``figure`` (a figure or subfigure) to draw on your own, or ``ax`` to draw the first panels
    on your own axes.
    """
    figure, (decay, grid) = panels(
        plain(title), columns=2, size=(4.6, 3.4), into=Into(ax=ax, figure=figure)
    )
    values = model.eigenvalues_[model.eigenvalues_ > 0]
    ranks, marker = np.arange(1, len(values) + 1), "." if len(values) < 40 else ""
    decay.loglog(ranks, values / values[0], marker=marker, label="as given")
    if model.beta_ is not None:
        shaped = pmp_spectrum(values, model.beta_, model.base_rank_)
        label = f"after PMP, $\\beta$ = {model.beta_:g}"
        decay.loglog(ranks, shaped / values[0], "--", marker=marker, label=label)
    decay.set(title="Standardised spectrum", xlabel="rank $i$", ylabel=r"$\lambda_i / \lambda_1$")
    decay.legend()
    draw_scores(grid, model.selection_)
    return figure


def draw_scores(axes: Axes, selection: Selection) -> None:
    best = selection.chosen[0]
    betas, ridges, cells = selection.table(score="brier")
    if np.isfinite(cells).any():
        image = axes.imshow(cells, cmap="viridis_r", origin="lower", aspect="auto")
        axes.figure.colorbar(image, ax=axes, label="held-out Brier score (lower is better)")
        title = f"Settings tried with the {best.loss} loss"
    else:
        axes.set(xlim=(-0.5, len(ridges) - 0.5), ylim=(-0.5, len(betas) - 0.5))
        title = "No label could be held out, so the prior chose"
    place = ridges.index(best.ridge), betas.index(best.beta)
    axes.plot(*place, "*", color=COLOURS[1], markeredgecolor="white", markersize=14)
    axes.set_xticks(range(len(ridges)), [f"{ridge:.2g}" for ridge in ridges], rotation=45)
    axes.set_yticks(range(len(betas)), ["none" if b is None else f"{b:g}" for b in betas])
    axes.set(
        title=title, xlabel="ridge (star: chosen, given the prior)", ylabel=r"exponent $\beta$"
    )
