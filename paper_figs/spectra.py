"""Eigenvalue spectra of users' features."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from eigendecay.estimators.spectrum.covariance import Spectrum
from eigendecay.paper_figs.style import (
    GivenAxes,
    GivenFigure,
    Into,
    legend_below,
    legend_height,
    line_style,
    panels,
    plain,
    styled,
)


@styled
def spectra_figure(
    spectra: Mapping[str, Spectrum], *, ax: GivenAxes = None, figure: GivenFigure = None
) -> Figure:
    """Draw spectra, given by name.

    The panels are the normalised eigenvalues with their power-law fit, and the cumulative variance.
    Collapsed features are drawn faintly, and the legend says so.
    Pass ``figure`` (a figure or subfigure) to draw on your own, or ``ax`` to draw the first panels
    on your own axes.
    """
    columns = 2 if max(map(len, spectra)) < 34 else 1
    size = 4.2, 3.4 + legend_height(len(spectra), columns)
    title = "Covariance spectra (thin black dashes: power-law fit)"
    figure, (decay, share) = panels(title, columns=2, size=size, into=Into(ax=ax, figure=figure))
    handles = []
    for index, (name, spectrum) in enumerate(spectra.items()):
        values = spectrum.eigenvalues[: spectrum.rank] / (spectrum.eigenvalues[0] or 1.0)
        ranks, line = np.arange(1, spectrum.rank + 1), line_style(index)
        # No mathematics here: matplotlib would then draw the name without fallback fonts.
        label = f"{plain(name)}: NESum {spectrum.nesum:.1f}, β {spectrum.beta:.2f}"
        if spectrum.collapsed:
            label = f"{plain(name)}: COLLAPSED (NESum {spectrum.nesum:.1f})"
            line = line | {"alpha": 0.45}
        marker = "." if spectrum.rank < 40 else ""
        handles += decay.plot(ranks, values, marker=marker, label=label, **line)
        share.plot(ranks, values.cumsum() / values.sum(), **line)
        if spectrum.rank > 1:
            fit = spectrum.power_law
            span = ranks[fit.first - 1 : fit.last]
            level = np.average(np.log(values[span - 1]) + fit.beta * np.log(span), weights=1 / span)
            decay.plot(span, np.exp(level) * span**-fit.beta, "k--", linewidth=0.9)
    if any(spectrum.rank for spectrum in spectra.values()):
        decay.set(xscale="log", yscale="log")
        share.set(xscale="log")
    decay.set(xlabel="rank $i$", ylabel=r"$\lambda_i / \lambda_1$")
    share.set(xlabel="rank $i$", ylabel="share of the variance up to $i$", ylim=(0, 1.02))
    legend_below(figure, handles, columns)
    return figure
