"""The error in each degree of harmonics, as the rows pass each degree's number of them."""

from typing import Unpack

from matplotlib.figure import Figure

from eigendecay.experiments.result import Result
from eigendecay.paper_figs.studies._shared.marks import learning_curves
from eigendecay.paper_figs.style import Into, panels, styled


@styled
def stages(result: Result, **into: Unpack[Into]) -> Figure:
    config = result.config
    figure, (near, far) = panels(
        f"The tangent kernel of {config['depth']} hidden layers on the sphere, {result.scale} scale"
        "\n(lines: theory; dots: observed; dotted: each degree's number of harmonics)",
        columns=2,
        into=into,
    )
    for axes, case in ((near, result.data), (far, result.data["far"])):
        curves = [("k", "total", case["total"])]
        for i, part in enumerate(case["degrees"]):
            curves.append((f"C{i}", f"degree {part['degree']}", part))
            axes.axvline(part["harmonics"], color=f"C{i}", linestyle=":")
        for colour, label, curve in curves:
            learning_curves(axes, curve, colour, label)
    near.set_title(f"Dimension {config['dimension']}")
    far.set(title=f"Dimension {config['far_dimension']:,}, theory alone", ylim=near.get_ylim())
    near.legend()
    return figure


FIGURES = {"kernel_sphere": stages}
