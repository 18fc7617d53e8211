"""Figure 3: the spectra of the encoder and the projector as training goes on."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from eigendecay.experiments.compact_values import outline
from eigendecay.experiments.studies._shared.scales import BARLOW_AND_SIMCLR
from eigendecay.experiments.study import Workspace
from eigendecay.experiments.sweeps.inputs import Trained
from eigendecay.experiments.sweeps.jobs import Job, sweep

if TYPE_CHECKING:
    from eigendecay.experiments.sweeps.cache import Cache

SUMMARY = "encoder and projector spectra through training"
COST = "11 core-minutes"
PAPER_COST = "2 ResNet-18 runs"


@dataclass(frozen=True)
class Settings:
    nets: tuple[Trained, ...]


SCALES = {scale: Settings(pair) for scale, pair in BARLOW_AND_SIMCLR.items()}


def spectra(cache: "Cache", net: Trained) -> dict[str, Any]:
    """``dominant`` counts the eigenvalues within a factor of ten of the largest."""

    def summary(part: dict[str, Any]) -> dict[str, Any]:
        values = np.array(part["eigenvalues"])
        counts = {"dominant": int((values >= values[0] / 10).sum())}
        return outline(values) | counts | {key: part[key] for key in ("nesum", "beta")}

    return {
        "epochs": [
            {"epoch": record["epoch"], "accuracy": record["accuracy"]}
            | {part: summary(record[part]) for part in ("encoder", "projector")}
            for record in cache.run(net).history
            if "encoder" in record
        ]
    }


def run(config: Settings, workspace: Workspace) -> dict[str, Any]:
    return sweep(workspace, [Job({"encoder": net.label}, spectra, (net,)) for net in config.nets])
