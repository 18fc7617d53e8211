"""The error in the modes that hold the target, and in those that do not."""

from typing import Unpack

import numpy as np
from matplotlib.figure import Figure

from eigendecay.experiments.result import Result
from eigendecay.paper_figs.style import Into, panels, styled


@styled
def modes(result: Result, **into: Unpack[Into]) -> Figure:
    config = result.config
    figure, (held, empty) = panels(
        f"Ridge regression on {config['size']} rows of {config['modes']:,} Gaussian features, "
        f"{result.scale} scale",
        columns=2,
        into=into,
    )
    ranks = np.arange(1, config["modes"] + 1)
    marks = {"observed": "C0o", "corrected": "k-", "printed": "C1--"}
    for axes, part in ((held, slice(0, None, 2)), (empty, slice(1, None, 2))):
        for name, mark in marks.items():
            label = "Eq 17 as printed" if name == "printed" else name
            axes.semilogx(ranks[part], result.data[name][part], mark, label=label)
        axes.ticklabel_format(axis="y", scilimits=(0, 0), useMathText=True)
        axes.set(xlabel="mode", ylabel="error in the mode")
    held.set_title("Odd modes, which hold the target")
    empty.set_title("Even modes, which do not")
    empty.sharey(held)
    empty.legend()
    return figure


FIGURES = {"ridge_modes": modes}
