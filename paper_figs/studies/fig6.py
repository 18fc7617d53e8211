"""PMP's gain against its exponent."""

from functools import partial
from typing import Unpack

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from eigendecay.arrays import FloatArray
from eigendecay.experiments.result import Result
from eigendecay.paper_figs.studies._shared.captions import (
    caption,
    distinct,
    interval,
    runs,
    spectrum,
    trained,
)
from eigendecay.paper_figs.style import MARKERS, Into, panels, styled

BASELINES = {
    "fixed": "the paper's SGD probe at fixed weight decay",
    "tuned": "a tuned probe, with the penalty tuned at every exponent too",
}


def gains(result: Result, probe: str, column: int, **tags: object) -> FloatArray:
    """Points of accuracy over the plain probe: (seeds and draws, exponents)."""
    accuracy = np.concatenate([run[probe][column] for run in runs(result, **tags)])
    return np.asarray(accuracy[:, 1:] - accuracy[:, :1])


def _spectra(ax: Axes, result: Result, encoder: str) -> None:
    run = (runs(result, encoder=encoder, depth=2) or runs(result, encoder=encoder))[0]
    betas = result.config["protocol"]["betas"]
    colours = colormaps["viridis_r"](np.linspace(0.1, 1, len(betas)))
    for beta, colour, outline in list(zip(betas, colours, run["spectra"], strict=True))[::2]:
        spectrum(ax, outline, color=colour, linewidth=1, label=rf"$\beta$ = {beta:g}")
    spectrum(ax, run["spectrum"], color="k", linestyle="--", label="original")
    ax.set_title(encoder, weight="bold")


@styled
def gain(probe: str, result: Result, **into: Unpack[Into]) -> Figure:
    protocol, encoders = result.config["protocol"], distinct(result.data["runs"], "encoder")
    title = f"PMP's gain over {BASELINES[probe]}, with 95% intervals over all seeds' splits"
    detail, width = trained(result.config["nets"][0]), 1 + len(protocol["splits"])
    if before := [run[probe] for run in result.data.get("untrained", ())]:
        detail += f"; untrained, it scores {np.mean(before):.1f}% with all labels"
    figure, axes = panels(
        caption(result, title, detail), width, len(encoders), (2.5, 2.35), into=into
    )
    whole = f"all {count:,} labels" if (count := protocol["pool"]["limit"]) else "all labels"
    depths = sorted(distinct(result.data["runs"], "depth"))
    for encoder, (left, *rest) in zip(encoders, np.reshape(axes, (-1, width)), strict=True):  # type: ignore[arg-type]
        _spectra(left, result, encoder)
        for column, (ax, (per_class, _)) in enumerate(zip(rest, protocol["splits"], strict=True)):
            ax.axhline(0, color="0.6", linewidth=0.8)
            for depth in distinct(runs(result, encoder=encoder), "depth"):
                mean, half = interval(gains(result, probe, column, encoder=encoder, depth=depth))
                index, label = depths.index(depth), f"projector depth {depth}"
                colour = "k" if encoder == "supervised" else f"C{index}"
                style = {"color": colour, "marker": MARKERS[index], "markersize": 3, "lw": 1.1}
                ax.errorbar(protocol["betas"], mean, half, label=label, **style)
            plain = np.concatenate([run[probe][column] for run in runs(result, encoder=encoder)])
            labels = f"{per_class}-shot" if per_class else whole
            ax.set_title(f"{labels}\nthe probe scores {plain[:, 0].mean():.1f}%")
            ax.set(xlabel=r"exponent $\beta$", ylabel="" if column else "gain (points)")
    handles = [h for ax in axes[:2] for h in ax.get_legend_handles_labels()[0]]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles))
    return figure


FIGURES = {"fig6_gain": partial(gain, "fixed"), "fig6_gain_tuned": partial(gain, "tuned")}
