"""The theory over the trained encoders."""

from typing import Unpack

import numpy as np
from matplotlib.figure import Figure

from eigendecay.experiments.result import Result
from eigendecay.paper_figs.studies._shared.captions import (
    caption,
    data_name,
    distinct,
    encoders,
    runs,
    trained,
)
from eigendecay.paper_figs.studies._shared.marks import learning_curves
from eigendecay.paper_figs.style import Into, labels_axis, panels, styled

VERDICTS = {
    (True, True): "vacuous",
    (True, False): "vacuous from below",
    (False, True): "vacuous from above",
    (False, False): "not vacuous",
}


@styled
def bounds(result: Result, **into: Unpack[Into]) -> Figure:
    found = runs(result, part="bound")
    title = "Prop 3.1's corrected bound over the measured spectrum of Barlow Twins' projector"
    title = caption(result, title, trained(result.config["bounded"][0]))
    figure, axes = panels(title, len(result.config["bounded"]), size=(3.4, 3.3), into=into)
    for ax, run in zip(axes, found, strict=False):
        values = np.array(run["eigenvalues"])
        ranks, floor = np.arange(1, len(values) + 1), values[values > 0].min() / 10
        lower = np.maximum(run["lower"], floor)
        ax.fill_between(ranks, lower, run["upper"], color="C5", alpha=0.3, lw=0, label="allowed")
        ax.loglog(
            ranks,
            np.where(values, values, np.nan),
            ".-" if len(values) < 40 else "-",
            label="measured",
        )
        ax.plot(ranks, values.sum() / ranks, "k--", lw=0.8, label="trace $/ i$, which always holds")
        verdict = VERDICTS[run["vacuous_below"], run["vacuous_above"]]
        ax.set_title(
            f"width {run['width']}, $\\rho$ = {run['rho']:g}\nloss {run['loss']:.3g}: {verdict}"
        )
        ax.set(xlabel="rank $i$", ylabel=r"$\lambda_i$", ylim=(floor, None))
        ticks = np.geomspace(1, len(values), 4).round().astype(int)
        ax.set_xticks(ticks, ticks)
        ax.minorticks_off()
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


@styled
def exponents(result: Result, **into: Unpack[Into]) -> Figure:
    found = runs(result, part="exponent")
    title = "Cor 3.4's exponent and the encoder's, under Barlow Twins"
    figure, (ax,) = panels(
        caption(result, title, trained(result.config["deepened"][0])), size=(6.4, 3.5), into=into
    )
    depth = [run["depth"] for run in found]
    ax.plot(depth, [run["measured"] for run in found], "o", label="measured, one dot per seed")
    for key, line, label in (("predicted", "-", "Cor 3.4"), ("input", "k:", "the pixels")):
        ax.plot(
            *zip(*sorted({(r["depth"], r[key]) for r in found}), strict=True), line, label=label
        )
    ax.set(xlabel="projector depth", ylabel=r"exponent $\beta$", ylim=(0, None))
    ax.set_xticks(distinct(found, "depth"))
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


@styled
def curves(result: Result, **into: Unpack[Into]) -> Figure:
    title = "Ridge regression before and after PMP (lines: theory; dots: observed)"
    title = f"{title}, on test images of {data_name(result.config['test'])}"
    nets = result.config["learning"]
    figure, axes = panels(
        caption(result, title, encoders(nets)), len(nets), size=(3.4, 3.3), into=into
    )
    for ax, run in zip(axes, runs(result, part="curves"), strict=False):
        for index, curve in enumerate(run["curves"]):
            learning_curves(ax, curve, f"C{index}", curve["name"])
        labels_axis(ax)
        gap = max(curve["worst_gap"] for curve in run["curves"])
        ax.set(yscale="linear", ylabel="squared test error")
        ax.set_title(f"{run['encoder']}: worst gap {gap:.1%}")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


FIGURES = {"theory_bound": bounds, "theory_exponent": exponents, "theory_curves": curves}
