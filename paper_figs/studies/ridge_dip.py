"""The ratio of two kernels' errors, beside its limit."""

from typing import Unpack

import numpy as np
from matplotlib.figure import Figure

from eigendecay.experiments.result import Result
from eigendecay.paper_figs.style import Into, panels, styled


@styled
def dip(result: Result, **into: Unpack[Into]) -> Figure:
    config, white = result.config, result.data["white"]
    figure, every = panels(
        f"Theorem A.2 at $M = {config['factor']:g}$, against {config['white_modes']} white "
        f"Gaussian features, {result.scale} scale",
        columns=len(config["cases"]),
        into=into,
    )
    sizes = np.array(white["sizes"])
    for axes, (large, small), case in zip(
        every, config["cases"], result.data["cases"], strict=True
    ):
        predicted, observed = (
            np.divide(case[key], white[key]) / case["limit"] for key in ("predicted", "observed")
        )
        spread = np.hypot(*(np.divide(each["stderr"], each["observed"]) for each in (case, white)))
        axes.axhline(1, color="C7", linestyle=":")
        axes.loglog(sizes, predicted, "C0", label="Eq 17-19")
        axes.errorbar(sizes, observed, observed * spread, fmt="C0o", label="observed")
        late = sizes[sizes > 2 * abs(case["correction"])]
        axes.plot(late, 1 + case["correction"] / late, "k--", label="$1 + (K_1 - K_2)/S$")
        axes.set(
            title=f"{large} large modes, {small} small: $K_1 - K_2 = {case['correction']:.1f}$",
            xlabel="labelled rows $S$",
            ylabel="ratio of errors / its limit $C$",
        )
        axes.legend()
    return figure


FIGURES = {"ridge_dip": dip}
