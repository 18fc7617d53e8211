"""Predicted over observed learning curves."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from eigendecay.estimators.comparison.curves import Curves
from eigendecay.paper_figs.style import labels_axis, panels, plain, styled


@styled
def curves_figure(curves: Sequence[Curves], title: str = "Learning curves") -> Figure:
    """The error, the prediction's gap from it and, for classes, the accuracy."""
    figure, axes = panels(
        f"{plain(title)}: predicted (lines) and observed (points, with 2 standard errors)",
        columns=2 if curves[0].observed_accuracy is None else 3,
        size=(3.7, 3.3),
    )
    error, gap = axes[0], axes[-1]
    gap.axhspan(-5, 5, color="0.93")
    for i, curve in enumerate(curves):
        colour, observed, spread = f"C{i}", curve.observed_error, 2 * curve.observed_stderr
        error.plot(curve.sizes, curve.predicted_error, color=colour, label=curve.name)
        error.errorbar(curve.sizes, observed, spread, fmt="o", color=colour)
        relative = 100 * (curve.predicted_error / observed - 1)
        dodged = curve.sizes * 1.05 ** (i - (len(curves) - 1) / 2)
        gap.errorbar(dodged, relative, 100 * spread / observed, fmt="o", color=colour)
        if curve.predicted_accuracy is not None and curve.observed_accuracy is not None:
            axes[1].plot(curve.sizes, 100 * curve.predicted_accuracy, color=colour)
            axes[1].plot(curve.sizes, 100 * curve.observed_accuracy, "o", color=colour)
            axes[1].set(ylabel="test accuracy (%)")
    for ax in axes:
        labels_axis(ax)
    error.set(ylabel="squared test error")
    if (low := min(curve.observed_error.min() for curve in curves)) < error.get_ylim()[1] / 10:
        error.set(yscale="log" if low else "linear")
    figure.legend(loc="outside lower center", ncols=min(len(curves), 6))
    gap.set(ylabel="predicted error over observed (%)")
    return figure
