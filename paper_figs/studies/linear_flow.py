"""Balance, alignment and each layer's spectrum along a gradient flow."""

from functools import partial
from typing import Unpack

import numpy as np
from matplotlib.figure import Figure

from eigendecay.experiments.result import Result
from eigendecay.paper_figs.studies._shared.marks import LOSSES
from eigendecay.paper_figs.style import Into, panels, styled


@styled
def flow(result: Result, loss: str, **into: Unpack[Into]) -> Figure:
    config, found = result.config, result.data["losses"][loss]
    figure, (absolute, relative, aligned, spectra) = panels(
        f"Gradient flow on {LOSSES[loss]}: {len(config['scales'])} linear layers of width "
        f"{config['width']}, {result.scale} scale (lines: theory; dots: observed)",
        columns=2,
        rows=2,
        size=(4.2, 3.0),
        into=into,
    )
    times = np.multiply(result.data["times"], config["decay"])
    for index, predicted in enumerate(np.transpose(result.data["predicted_imbalance"])):
        look = {"color": f"C{index + 2}", "label": f"layers {index + 1} and {index + 2}"}
        absolute.semilogy(times, predicted, color=look["color"])
        absolute.semilogy(times, np.array(found["imbalance"])[:, index], "o", **look)
        relative.semilogy(times, np.array(found["relative_imbalance"])[:, index], "o", **look)
    for index, observed in enumerate(np.transpose(found["misalignment"])):
        label = f"layers {index} and {index + 1}" if index else "input and layer 1"
        aligned.semilogy(times, observed, "o", color=f"C{index + 1}", label=label)
    absolute.set(
        title=r"Imbalance decays as $e^{-2\eta t}$ (Eq 10)", ylabel="norm of the imbalance"
    )
    relative.set(title="Imbalance beside the weights", ylabel="imbalance / squared weights")
    aligned.set(title="Alignment (Def 3.2)", ylabel="relative norm of the commutator")
    for axes in (absolute, relative, aligned):
        axes.set_xlabel(r"time $\times$ weight decay, $\eta t$")
        axes.legend()
    for axes in (relative, aligned):
        axes.set_ylim(1e-6, 1)

    ranks = np.arange(1, config["width"] + 1)
    for layer, both in enumerate(zip(found["predicted_spectra"], found["spectra"], strict=True)):
        predicted, observed = (each / np.exp(np.log(each).mean()) for each in both)
        spectra.loglog(ranks, predicted, color=f"C{layer}")
        label = f"layer {layer}" if layer else "input"
        spectra.loglog(ranks, observed, "o", color=f"C{layer}", label=label)
    spectra.set_xticks(ranks, map(str, ranks))
    spectra.set_xticks([], minor=True)
    spectra.set(
        title="Final spectra (Prop 3.3)", xlabel="rank", ylabel="eigenvalue / geometric mean"
    )
    spectra.legend(ncols=2)
    return figure


FIGURES = {f"linear_flow_{loss}": partial(flow, loss=loss) for loss in LOSSES}
