"""Muthivhi & van Zyl's claims on linear regions, each as a rule on the study's trajectories.

The paper states them in words, so the thresholds are ours.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from eigendecay.arrays import FloatArray

Trajectory = dict[str, Any]

SUPERVISED = ("supervised", "triplet", "supcon")
CONTRASTIVE = ("simclr", "moco")
DISTILLING = ("simsiam", "byol")
METHODS = SUPERVISED + CONTRASTIVE + DISTILLING
QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
MOST_SIDES = 7
SIGNALS = {
    "regions": "region count",
    "area": "median area",
    "eccentricity": "median eccentricity",
    "nesum": "encoder NESum",
    "beta": "encoder exponent",
    "projector_nesum": "projector NESum",
    "accuracy": "probe accuracy",
}
GEOMETRY = ("regions", "area", "eccentricity")

FAR_FEWER, SIMILAR_ACCURACY = 0.8, 0.03
RISE, QUICKLY = 1.1, 0.2
MERGED = 0.9
DEVIATIONS, COLLAPSED_NESUM = 3, 1.5


def select(runs: Sequence[Trajectory], **wanted: object) -> list[Trajectory]:
    return [run for run in runs if all(run[key] == value for key, value in wanted.items())]


def series(runs: Sequence[Trajectory], signal: str) -> FloatArray:
    """(runs, epochs): the mean count over planes, a median shape, or a signal as it is."""
    values = np.array([run[signal] for run in runs], dtype=np.float64)
    if signal == "regions":
        return np.asarray(values.mean(axis=2))
    return values[..., QUANTILES.index(0.5)] if signal in GEOMETRY else values


def warnings_of_collapse(
    healthy: Sequence[Trajectory], forced: Sequence[Trajectory]
) -> dict[str, list[int | None]]:
    """For each signal and forced run, the step from which the signal stays clear of healthy runs.

    Clear is ``DEVIATIONS`` standard deviations between healthy seeds (in logarithms, pooled over
    the epochs) from their mean. ``None`` is no warning.
    """
    found: dict[str, list[int | None]] = {}
    for signal in SIGNALS:
        with np.errstate(divide="ignore", invalid="ignore"):
            usual, seen = np.log(series(healthy, signal)), np.log(series(forced, signal))
            noise = np.sqrt(np.nanmean(usual[:, 1:].var(axis=0, ddof=1)))
            # A spectrum that has collapsed to rank one has no exponent, which is clear too.
            quiet = abs(seen - usual.mean(axis=0)) <= DEVIATIONS * noise
        quiet[:, 0] = True
        epochs = [int(np.flatnonzero(row)[-1]) + 1 for row in quiet]
        found[signal] = [step_of(run, epoch) for run, epoch in zip(forced, epochs, strict=True)]
    return found


def step_of(run: Trajectory, epoch: int) -> int | None:
    """The steps taken by the end of ``epoch``, or ``None`` if the run was over before it."""
    epochs = len(run["regions"]) - 1
    return int(run["steps"] * epoch // epochs) if epoch <= epochs else None


def judge(runs: Sequence[Trajectory]) -> list[dict[str, Any]]:
    """A verdict with its evidence, for each claim on counts, image set and kind of encoder."""
    verdicts = []
    for batch_norm, dataset in dict.fromkeys((run["batch_norm"], run["dataset"]) for run in runs):
        groups = {
            m: select(runs, dataset=dataset, batch_norm=batch_norm, method=m) for m in METHODS
        }
        if not all(groups.values()):
            continue
        counts, accuracy = (
            {method: series(group, signal).mean(axis=0) for method, group in groups.items()}
            for signal in ("regions", "accuracy")
        )
        found = {
            "fewer": _fewer(counts, accuracy),
            "rise": _rise(counts),
            "merge": _merge(counts),
            "order": _order(counts),
        }
        where = {"dataset": dataset, "batch_norm": batch_norm}
        verdicts += [{"claim": claim} | where | verdict for claim, verdict in found.items()]
    return verdicts


def judge_collapse(collapse: dict[str, Any]) -> dict[str, Any]:
    """The verdict, with its evidence, on the claim about collapse."""
    where = {key: collapse["forced"][0][key] for key in ("dataset", "batch_norm")}
    return {"claim": "collapse"} | where | _early(collapse)


def _verdict(reproduced: bool, evidence: dict[str, Any]) -> dict[str, Any]:
    return {"reproduced": bool(reproduced), "evidence": evidence}


def _fewer(counts: dict[str, FloatArray], accuracy: dict[str, FloatArray]) -> dict[str, Any]:
    """At similar accuracy, self-supervised networks have far fewer regions.

    Each one's final count is divided by the mean count at those supervised epochs whose accuracy
    is similar. With no such epoch the ratio is ``None``, which does not bear the claim out.
    """
    rival_counts, rival_accuracy = (
        np.concatenate([values[method][1:] for method in SUPERVISED])
        for values in (counts, accuracy)
    )
    ratios: dict[str, float | None] = {}
    for method in CONTRASTIVE + DISTILLING:
        rivals = rival_counts[abs(rival_accuracy - accuracy[method][-1]) <= SIMILAR_ACCURACY]
        ratios[method] = round(counts[method][-1] / rivals.mean(), 3) if len(rivals) else None
    return _verdict(all(r is not None and r <= FAR_FEWER for r in ratios.values()), ratios)


def _rise(counts: dict[str, FloatArray]) -> dict[str, Any]:
    """Contrastive training raises the count quickly: its early peak over the untrained count."""
    early = max(round(QUICKLY * (len(counts["simclr"]) - 1)), 1)
    ratios = {m: round(counts[m][1 : early + 1].max() / counts[m][0], 3) for m in CONTRASTIVE}
    return _verdict(min(ratios.values()) >= RISE, ratios)


def _merge(counts: dict[str, FloatArray]) -> dict[str, Any]:
    """Self-distillation merges regions: its final count over its peak."""
    ratios = {m: round(counts[m][-1] / counts[m].max(), 3) for m in DISTILLING}
    return _verdict(max(ratios.values()) <= MERGED, ratios)


def _order(counts: dict[str, FloatArray]) -> dict[str, Any]:
    """In the end every supervised count tops every contrastive one, and those the distilled."""
    final = {method: round(values[-1]) for method, values in counts.items()}
    families = [[final[m] for m in family] for family in (SUPERVISED, CONTRASTIVE, DISTILLING)]
    return _verdict(all(min(more) > max(fewer) for more, fewer in pairwise(families)), final)


def _early(collapse: dict[str, Any]) -> dict[str, Any]:
    """Collapse shows early: in every forced run, geometry warns by the time it has collapsed."""
    geometry, alarms = [], []
    for k, run in enumerate(collapse["forced"]):
        steps = [collapse["warnings"][signal][k] for signal in GEOMETRY]
        geometry.append(min((step for step in steps if step is not None), default=None))
        collapsed = [nesum < COLLAPSED_NESUM for nesum in run["projector_nesum"]]
        alarms.append(step_of(run, [*collapsed, True].index(True, 1)))
    pairs = zip(geometry, alarms, strict=True)
    in_time = (seen is not None and alarm is not None and seen <= alarm for seen, alarm in pairs)
    return _verdict(all(in_time), {"geometry": geometry, "collapse": alarms})
