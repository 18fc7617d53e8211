"""Gram matrices."""

from typing import Unpack

import numpy as np
from matplotlib.figure import Figure

from eigendecay.experiments.compact_values import unpack
from eigendecay.experiments.result import Result
from eigendecay.paper_figs.studies._shared.captions import caption, spectrum, trained
from eigendecay.paper_figs.style import Into, panels, styled


@styled
def gram(result: Result, **into: Unpack[Into]) -> Figure:
    found = result.data["runs"]
    classes = np.array(found[0]["classes"])
    title = f"Cosines between test images' features, sorted by class ({len(classes):,} are shown)"
    title = caption(result, title, trained(result.config["nets"][0]))
    figure, (left, *axes) = panels(title, len(found) + 2, size=(2.6, 2.7), into=into)
    for ax, run, line in zip(axes, found, ("-", "--", ":"), strict=False):
        spectrum(left, run["spectrum"], linestyle=line, label=run["encoder"])
        cosines = unpack(run["cosines"]).reshape(len(classes), -1) / 100
        ax.imshow(cosines, vmin=0, vmax=1)
        ax.set_title(f"{run['encoder']}\nalignment with classes {run['alignment']:.2f}")
    picture = axes[-1].imshow(classes == classes[:, None], vmin=0, vmax=1)
    axes[-1].set_title("the classes")
    for ax in axes:
        ax.axis("off")
    left.legend(loc="lower left")
    axes[-1].figure.colorbar(picture, ax=axes[-1], shrink=0.8, label="cosine")
    return figure


FIGURES = {"fig8_gram": gram}
