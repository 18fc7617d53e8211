"""Two learning curves that cross."""

from typing import Unpack

from matplotlib.figure import Figure

from eigendecay.experiments.result import Result
from eigendecay.paper_figs.studies._shared.marks import learning_curves
from eigendecay.paper_figs.style import Into, panels, styled


@styled
def crossing(result: Result, **into: Unpack[Into]) -> Figure:
    config = result.config
    figure, (axes,) = panels(
        f"Ridge regression on {config['modes']:,} Gaussian features, {result.scale} scale\n"
        "(lines: theory; dots: observed)",
        size=(5.2, 3.6),
        into=into,
    )
    for index, (beta, curve) in enumerate(zip(config["betas"], result.data["curves"], strict=True)):
        learning_curves(axes, curve, f"C{index}", rf"$\beta = {beta:g}$")
    for kind, line in (("predicted", "-"), ("observed", ":")):
        for size in result.data[f"{kind}_crossings"]:
            label = f"{kind} crossing, $S = {size:.1f}$"
            axes.axvline(size, color="C6", linestyle=line, linewidth=0.8, label=label)
    axes.legend(loc="lower left")
    return figure


FIGURES = {"fig5_crossing": crossing}
