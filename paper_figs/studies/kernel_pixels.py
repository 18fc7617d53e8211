"""Each kernel's curve on pixels, and one kernel's as label noise grows."""

from typing import Unpack

from matplotlib.figure import Figure

from eigendecay.experiments.result import Result
from eigendecay.paper_figs.studies._shared.captions import data_name
from eigendecay.paper_figs.studies._shared.marks import learning_curves
from eigendecay.paper_figs.style import Into, labels_axis, panels, styled


@styled
def pixels(result: Result, **into: Unpack[Into]) -> Figure:
    config, noisy = result.config, result.config["noisy_kernel"]
    figure, every = panels(
        f"Kernel ridge regression on pixels, {result.scale} scale\n(lines: predicted from "
        f"{config['sample']:,} images; dots: observed on other images)",
        columns=2,
        rows=len(config["images"]),
        into=into,
    )
    for images, left, right in zip(config["images"], every[::2], every[1::2], strict=True):
        name, curves = data_name({"name": images}), result.data[images]
        for i, curve in enumerate(each for each in curves if not each["noise"]):
            learning_curves(left, curve, f"C{i}", curve["kernel"])
        noised = (each for each in curves if each["kernel"] == noisy)
        for i, curve in enumerate(noised):
            colour = ("C0", "C7", "C6")[i % 3]
            learning_curves(right, curve, colour, f"{curve['noise']:.0%} of labels redrawn")
        left.set_title(name)
        right.set_title(f"{name}, {noisy} kernel with label noise")
    for axes in every:
        axes.set_yscale("linear")
        labels_axis(axes)
    for axes in every[:2]:
        axes.legend()
    return figure


FIGURES = {"kernel_pixels": pixels}
