"""PMP with all the labels."""

from typing import Unpack

import numpy as np
from matplotlib.figure import Figure

from eigendecay.experiments.result import Result
from eigendecay.paper_figs.studies._shared.captions import caption, data_name, encoders, spectrum
from eigendecay.paper_figs.style import Into, panels, styled


@styled
def all_labels(result: Result, **into: Unpack[Into]) -> Figure:
    config, (run,) = result.config, result.data["runs"]
    title = f"PMP on {run['encoder']} ({encoders([config['net']])})"
    data = data_name(config["images"])
    detail = f"every label of {data}, weight decay {config['weight_decay']:g}"
    figure, (left, right) = panels(caption(result, title, detail), 2, size=(3.8, 3.2), into=into)
    spectrum(left, run["spectrum"], label="standardised features")
    ranks, values = (np.array(run["spectrum"][key]) for key in ("ranks", "values"))
    start = int((ranks >= 10).argmax())
    law = values[start] / values[0] * (ranks[start:] / ranks[start]) ** -run["beta"]
    left.plot(ranks[start:], law, "k--", linewidth=0.9, label=f"exponent {run['beta']:.2f}")
    right.plot(config["betas"], run["PMP"], "o-", label="PMP")
    right.axhline(run["LP"], color="C1", linestyle="--", label="linear probe")
    right.axvline(run["beta"], color="k", linestyle=":", linewidth=0.9, label="own exponent")
    right.set(xlabel=r"exponent $\beta$", ylabel="test accuracy (%)")
    left.legend()
    right.legend()
    return figure


FIGURES = {"fig9_all_labels": all_labels}
