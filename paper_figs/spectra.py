"""Eigenvalue spectra of users' features."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from eigendecay.estimators.spectrum.covariance import Spectrum
from eigendecay.paper_figs.style import panels, plain, styled


@styled
def spectra_figure(spectra: Mapping[str, Spectrum]) -> Figure:
    """Each named spectrum over its top eigenvalue with its power-law fit, and its running share."""
    figure, (decay, share) = panels("Covariance spectra (dashed: power-law fit)", columns=2)
    for name, spectrum in spectra.items():
        values = spectrum.eigenvalues[: spectrum.rank] / (spectrum.eigenvalues[0] or 1.0)
        ranks = np.arange(1, spectrum.rank + 1)
        label = f"{plain(name)}: NESum {spectrum.nesum:.1f}, $\\beta$ {spectrum.beta:.2f}"
        decay.plot(ranks, values, marker="." if spectrum.rank < 40 else "", label=label)
        share.plot(ranks, values.cumsum() / values.sum())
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
    figure.legend(loc="outside lower center", ncols=2 if max(map(len, spectra)) < 36 else 1)
    return figure
