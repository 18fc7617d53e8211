"""Marks that the simulations' figures share: theory is a line and observation is a dot."""

from typing import Any

from matplotlib.axes import Axes

from eigendecay.experiments.method_names import method_name

LOSSES = {"whitening": r"$\|\Sigma - I\|^2$", "barlow": method_name("barlow")}


def learning_curves(axes: Axes, curve: dict[str, Any], colour: str, label: str = "") -> None:
    """One of `curve_pairs.side_by_side`'s results, or a prediction alone."""
    axes.loglog(curve["sizes"], curve["predicted"], color=colour, label=label)
    if "observed" in curve:
        axes.errorbar(curve["sizes"], curve["observed"], curve["stderr"], fmt="o", color=colour)
    axes.set(xlabel="labelled rows $S$", ylabel="test error")
