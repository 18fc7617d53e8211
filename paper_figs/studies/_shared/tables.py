"""A table of mean accuracies: as rows of numbers, and as a figure."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Unpack

import numpy as np
from matplotlib.figure import Figure

from eigendecay.experiments.result import Result
from eigendecay.paper_figs.studies._shared.captions import (
    caption,
    data_name,
    distinct,
    encoders,
    interval,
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
    by_draw: dict[int, float]

    @property
    def values(self) -> list[float]:
        return list(self.by_draw.values())

    @property
    def mean(self) -> float:
        return float(np.mean(self.values))

    @property
    def spread(self) -> float | None:
        return float(np.std(self.values, ddof=1)) if len(self.values) > 1 else None

    def gain(self, baseline: "Cell") -> tuple[float, float]:
        """The mean lead over the draws that both have, and half its 95% interval."""
        shared = self.by_draw.keys() & baseline.by_draw.keys()
        mean, half = interval([self.by_draw[i] - baseline.by_draw[i] for i in shared] or [np.nan])
        return float(mean), float(half)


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
        for values in [{run["draw"]: run[metric][index] for run in found}]
    ]


def rows(result: Result) -> list[tuple[object, ...]]:
    lines: list[tuple[object, ...]] = [
        ("encoder", "scheme", "labels", "test", "metric", "mean", "deviation", "draws")
    ]
    for c in cells(result):
        numbers = round(c.mean, 2), c.spread and round(c.spread, 2), len(c.values)
        lines.append((c.encoder, c.scheme, c.labels, c.test, c.metric, *numbers))
    return lines


def _entry(cell: Cell, probe: Cell) -> tuple[str, bool]:
    """What a cell shows, and whether that is a gain or loss beyond chance."""
    if cell is probe:
        return f"{cell.mean:.1f}", False
    gain, half = cell.gain(probe)
    text = f"{gain:+.1f}" + ("" if np.isnan(half) else f" ± {half:.1f}")
    return text.replace("-", "\N{MINUS SIGN}"), abs(gain) > half


@styled
def table(title: str, metrics: Sequence[str], result: Result, **into: Unpack[Into]) -> Figure:
    """The linear probe's accuracy, and each other scheme's gain over it on the same draws."""
    found, config = cells(result, metrics), result.config
    columns = list(dict.fromkeys((c.metric, c.labels, c.test) for c in found))
    names = list(dict.fromkeys(c.encoder for c in found))
    filled = {(c.encoder, c.scheme) for c in found}
    lines = [line for line in product(names, config["schemes"]) if line in filled]
    data = dict.fromkeys(data_name(column["tests"][0]) for column in config["columns"])
    title = f"{title}, on {', '.join(data)}: the probe's accuracy (%), and gains over it"
    if any(len(c.values) > 1 for c in found):
        title += "\n± is a 95% interval over draws of the labels; bold where it excludes 0"
    size = max(2.6 + 1.05 * len(columns), 8.4), 1.1 + 0.21 * len(lines)
    figure, (ax,) = panels(caption(result, title, encoders(config["nets"])), size=size, into=into)
    ax.set(xlim=(-2.6, len(columns)), ylim=(len(lines) - 0.4, -2.5))
    ax.axis("off")
    several = len(config["columns"][0]["tests"]) > 1
    for x, (metric, labels, test) in enumerate(columns):
        heading = f"{labels_name(labels)}\n{test if several else metric}"
        ax.text(x + 0.5, -1.5, heading, ha="center", va="center")
    for y, (encoder, scheme) in enumerate(lines):
        ax.text(-1.3, y, SCHEMES.get(scheme, scheme), va="center")
        if y == 0 or encoder != lines[y - 1][0]:
            ax.text(-2.6, y, encoder, va="center")
            ax.axhline(y - 0.55, color="0.5", linewidth=0.5)
    for edge in ax.get_ylim():
        ax.axhline(edge, color="k", linewidth=0.9, clip_on=False)
    probes = {(c.encoder, c.metric, c.labels, c.test): c for c in found if c.scheme == "LP"}
    for c in found:
        key = c.metric, c.labels, c.test
        text, is_clear = _entry(c, probes.get((c.encoder, *key), c))
        place = columns.index(key) + 0.5, lines.index((c.encoder, c.scheme))
        ax.text(*place, text, ha="center", va="center", weight="bold" if is_clear else "normal")
    return figure
