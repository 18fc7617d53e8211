"""How a training run went."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from eigendecay.paper_figs.style import GivenAxes, GivenFigure, Into, panels, plain, styled


@styled
def history_figure(
    history: Sequence[Mapping[str, Any]],
    title: str = "Pretraining",
    *,
    ax: GivenAxes = None,
    figure: GivenFigure = None,
) -> Figure:
    """From a ``Run.history``: the loss, NESum, the encoder's spectra and any probe accuracy."""
    measured = [record for record in history if "encoder" in record]
    epochs, probed = [record["epoch"] for record in measured], "accuracy" in measured[0]
    figure, (loss, nesum, spectra, *probe) = panels(
        plain(title), 3 + probed, size=(3.2, 2.9), into=Into(ax=ax, figure=figure)
    )

    trained = history[1:]
    marker = "o" if len(trained) < 30 else ""
    loss.plot([r["epoch"] for r in trained], [r["loss"] for r in trained], marker=marker)
    loss.set(ylabel="mean training loss")
    for part in ("encoder", "projector"):
        nesum.plot(epochs, [record[part]["nesum"] for record in measured], "o-", label=part)
    nesum.set(ylabel="NESum (1 is collapsed)")
    nesum.legend()
    for panel in probe:
        panel.plot(epochs, [100 * record["accuracy"] for record in measured], "o-")
        panel.set(ylabel="linear probe accuracy (%)")
    for panel in (loss, nesum, *probe):
        panel.set(xlabel="epoch", xlim=np.array([-0.05, 1.05]) * max(len(trained), 1))
        panel.xaxis.set_major_locator(MaxNLocator(6, integer=True))

    shown = [
        measured[i] for i in np.unique(np.linspace(0, len(measured) - 1, 6).round().astype(int))
    ]
    for record, shade in zip(shown, np.linspace(0.85, 0, len(shown)), strict=True):
        values = np.array(record["encoder"]["eigenvalues"], float)
        values = values[values > 1e-12 * values[0]]
        colour, label = colormaps["viridis"](shade), f"epoch {record['epoch']}"
        spectra.plot(np.arange(len(values)) + 1, values / values[:1], color=colour, label=label)
    if any(record["encoder"]["eigenvalues"][0] for record in shown):
        spectra.set(xscale="log", yscale="log")
    spectra.set(xlabel="rank $i$", ylabel=r"the encoder's $\lambda_i / \lambda_1$")
    spectra.legend()
    return figure
