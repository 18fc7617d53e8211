"""Two-dimensional covariances from collapsed to whitened."""

from typing import Unpack

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse

from eigendecay.experiments.result import Result
from eigendecay.paper_figs.studies._shared.captions import caption
from eigendecay.paper_figs.style import Into, panels, styled


@styled
def covariances(result: Result, **into: Unpack[Into]) -> Figure:
    config, clouds = result.config, result.data["clouds"]
    title = r"From collapsed to whitened: the same eigenvectors, with $\lambda_i = i^{-\beta}$"
    detail = f"{config['points']} Gaussian points, and ellipses at two standard deviations"
    figure, axes = panels(caption(result, title, detail), len(clouds), size=(1.8, 2.3), into=into)
    for ax, beta, cloud in zip(axes, config["betas"], clouds, strict=True):
        ax.plot(*np.transpose(cloud["points"]), ".", markersize=2)
        width, height = 4 * np.sqrt(cloud["eigenvalues"])
        ax.add_patch(
            Ellipse((0, 0), width, height, angle=config["degrees"], fill=False, ec="C1", zorder=3)
        )
        ax.set(xlim=(-3.2, 3.2), ylim=(-3.2, 3.2), aspect=1, xticks=[], yticks=[])
        ax.set_title(rf"$\beta$ = {beta:g}, NESum {cloud['nesum']:.2f}")
        ax.spines[:].set_visible(False)
    axes[0].set_xlabel("collapsed")
    axes[-1].set_xlabel("whitened")
    return figure


FIGURES = {"fig2_covariances": covariances}
