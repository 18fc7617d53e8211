"""A table of mean accuracies: as rows of numbers, and as a figure."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

import numpy as np
from matplotlib.figure import Figure

from eigendecay.experiments.result import Result
from eigendecay.paper_figs.studies._shared.captions import (
    caption,
    data_name,
    distinct,
    encoders,
    labels_name,
    runs,
)
from eigendecay.paper_figs.style import Into, panels, styled

METRICS = {"top1": "top-1", "top5": "top-5"}
SCHEMES = {"LP": "linear probe", "MLP": "linear MLP", "NFT": "fine-tuning"}


@dataclass(frozen=True)
class Cell:
    encoder: str
    scheme: str
    labels: str
    test: str
    metric: str
    values: tuple[float, ...]

    @property
    def mean(self) -> float:
        return float(np.mean(self.values))

    @property
    def spread(self) -> float | None:
        return float(np.std(self.values, ddof=1)) if len(self.values) > 1 else None

    def __str__(self) -> str:
        return f"{self.mean:.1f}" + ("" if self.spread is None else f" ± {self.spread:.1f}")


def cells(result: Result, metrics: Sequence[str] = tuple(METRICS)) -> list[Cell]:
    """Column by column. A cell all of whose runs failed is left out."""
    return [
        Cell(encoder, scheme, name, test["shift"] or test["split"], METRICS[metric], values)
        for metric in metrics
        for column in result.config["columns"]
        for name in [column["labels"]["name"]]
        for index, test in enumerate(column["tests"])
        for encoder in distinct(result.data["runs"], "encoder")
        for scheme in result.config["schemes"]
        if (found := runs(result, encoder=encoder, scheme=scheme, labels=name))
        for values in [tuple(run[metric][index] for run in found)]
    ]


def rows(result: Result) -> list[tuple[object, ...]]:
    lines: list[tuple[object, ...]] = [
        ("encoder", "scheme", "labels", "test", "metric", "mean", "deviation", "draws")
    ]
    for c in cells(result):
        numbers = round(c.mean, 2), c.spread and round(c.spread, 2), len(c.values)
        lines.append((c.encoder, c.scheme, c.labels, c.test, c.metric, *numbers))
    return lines


@styled
def table(title: str, metrics: Sequence[str], result: Result, **into: Unpack[Into]) -> Figure:
    """The best scheme of each encoder in each column is in bold."""
    found, config = cells(result, metrics), result.config
    columns = list(dict.fromkeys((c.metric, c.labels, c.test) for c in found))
    names = list(dict.fromkeys(c.encoder for c in found))
    lines = [(encoder, scheme) for encoder in names for scheme in config["schemes"]]
    data = dict.fromkeys(data_name(column["tests"][0]) for column in config["columns"])
    spread = ", ± deviation over draws" if any(len(c.values) > 1 for c in found) else ""
    title = f"{title}: accuracy (%) on {', '.join(data)}{spread}"
    size = max(2.6 + 0.95 * len(columns), 7.4), 0.75 + 0.23 * len(lines)
    figure, (ax,) = panels(caption(result, title, encoders(config["nets"])), size=size, into=into)
    ax.set(xlim=(-2.6, len(columns)), ylim=(len(lines) - 0.4, -2.5))
    ax.axis("off")
    several = len(config["columns"][0]["tests"]) > 1
    for x, (metric, labels, test) in enumerate(columns):
        heading = f"{labels_name(labels)}\n{test if several else metric}"
        ax.text(x + 0.5, -1.5, heading, ha="center", va="center")
    for y, (encoder, scheme) in enumerate(lines):
        ax.text(-1.3, y, SCHEMES.get(scheme, scheme), va="center")
        if scheme == config["schemes"][0]:
            ax.text(-2.6, y, encoder, va="center")
            ax.axhline(y - 0.55, color="0.5", linewidth=0.5)
    for edge in ax.get_ylim():
        ax.axhline(edge, color="k", linewidth=0.9, clip_on=False)
    for c in found:
        key = c.metric, c.labels, c.test
        rivals = [r for r in found if (r.encoder, r.metric, r.labels, r.test) == (c.encoder, *key)]
        weight = "bold" if round(c.mean, 1) == max(round(r.mean, 1) for r in rivals) else "normal"
        place = columns.index(key) + 0.5, lines.index((c.encoder, c.scheme))
        ax.text(*place, str(c), ha="center", va="center", weight=weight)
    return figure
