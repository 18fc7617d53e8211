"""Learning curves in each regime, with the printed and the corrected slope."""

from typing import Unpack

import numpy as np
from matplotlib.figure import Figure

from eigendecay.experiments.result import Result
from eigendecay.paper_figs.studies._shared.marks import learning_curves
from eigendecay.paper_figs.style import Into, panels, styled


@styled
def rates(result: Result, **into: Unpack[Into]) -> Figure:
    figure, every = panels(
        rf"Ridge regression on Gaussian features, $\beta = {result.config['beta']:g}$, "
        f"{result.scale} scale (lines: Eq 17-19; dots: observed, with standard errors)",
        columns=4,
        rows=2,
        size=(3.1, 2.9),
        into=into,
    )
    for axes, regime in zip(every, result.data["regimes"], strict=True):
        learning_curves(axes, regime, "C0")
        sizes = np.array(regime["sizes"][len(regime["sizes"]) // 2 :])
        for key, name, mark in (
            ("printed_exponent", "printed", "C1:"),
            ("exponent", "corrected", "k--"),
        ):
            guide = regime["predicted"][-1] * (sizes / sizes[-1]) ** -regime[key]
            axes.plot(sizes, guide, mark, label=f"{name} {regime[key]:g}")
        axes.plot([], [], "C0o", label=f"observed {regime['observed_exponent']:.2f}")
        axes.set_title(rf"{regime['name']}, $\alpha = {regime['alpha']:g}$")
        axes.legend(title="exponent", title_fontsize=8, loc="upper right")
    return figure


FIGURES = {"ridge_rates": rates}
