"""Linear regions of self-supervised ReLU networks (Muthivhi & van Zyl), beside their spectra."""

import base64
import hashlib
import sys
import warnings
import zlib
from dataclasses import dataclass, replace
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from eigendecay.arrays import Array, FloatArray
from eigendecay.experiments.config import Config
from eigendecay.experiments.region_claims import METHODS, judge, warnings_of_collapse
from eigendecay.experiments.study import Workspace

if TYPE_CHECKING:
    from eigendecay.experiments.data.sources import Data
    from eigendecay.experiments.runs import Run

SUMMARY = "linear regions under seven objectives, against accuracy and spectrum"
COST = "28 core-minutes"
PAPER_COST = "56 runs of 100 epochs, and 6 short ones"

# Tables 5 and 6. Table 6 leaves the triplet loss's weight decay blank, so it is Table 5's.
RATES = {
    "mnist": dict(zip(METHODS, (0.01, 0.02, 0.01, 0.01, 0.008, 0.04, 0.04), strict=True)),
    "fashion-mnist": dict(zip(METHODS, (0.02, 0.04, 0.01, 0.01, 0.01, 0.04, 0.04), strict=True)),
}
TABLES: dict[str, dict[str, Any]] = {
    "supervised": {"weight_decay": 0.0},
    "triplet": {"weight_decay": 0.0, "temperature": 0.05},
    "supcon": {"temperature": 0.05},
    "moco": {"batch_size": 64},
}
SHADES, INK_OF_BLACK = 4, 2.4


@dataclass(frozen=True)
class Settings:
    """The tables give the epochs, batches, rates, decay and temperatures. The rest is ours."""

    epochs: int
    seeds: int
    seeds_without_batch_norm: int
    planes: int
    datasets: tuple[str, ...] = tuple(RATES)
    methods: tuple[str, ...] = tuple(METHODS)
    widths: tuple[int, ...] = (64, 64, 64)
    projector_width: int = 128
    queue: int = 1024
    images: int | None = None
    probe_images: int = 10_000
    pixels: int = 384
    # Collapse takes a few dozen steps, so those runs have short epochs.
    collapse_images: int = 1280
    collapse_epochs: int = 30

    def training(self, dataset: str, method: str, seed: int, batch_norm: bool = True) -> Config:
        tables = {"batch_size": 256, "weight_decay": 1e-5, "temperature": 0.2}
        return Config(
            method=method,
            encoder="mlp",
            widths=self.widths,
            batch_norm=batch_norm,
            projector_width=self.projector_width,
            queue=self.queue,
            epochs=self.epochs,
            optimizer="sgd",
            lr=RATES[dataset][method],
            seed=seed,
            views="mild",
            limit=self.images,
            monitor_every=1,
            probe_images=self.probe_images,
            **(tables | TABLES.get(method, {})),  # type: ignore[arg-type]
        )


SCALES = {
    "smoke": Settings(
        epochs=2,
        seeds=2,
        seeds_without_batch_norm=0,
        planes=2,
        widths=(8, 8),
        projector_width=8,
        queue=16,
        images=64,
        probe_images=40,
        pixels=32,
        collapse_images=64,
        collapse_epochs=3,
    ),
    "cpu": Settings(epochs=10, seeds=3, seeds_without_batch_norm=1, planes=8),
    "paper": Settings(epochs=100, seeds=3, seeds_without_batch_norm=1, planes=8),
}


def encode_picture(ink: FloatArray) -> str:
    """An image of boundaries in ``SHADES`` greys, as text."""
    shades = np.rint(np.minimum(ink / INK_OF_BLACK, 1) * (SHADES - 1)).astype(np.uint8)
    bits = np.packbits(np.unpackbits(shades[..., None], axis=-1)[..., -2:])
    return base64.b64encode(zlib.compress(bits.tobytes(), 9)).decode()


def decode_picture(text: str, pixels: int) -> FloatArray:
    bits = np.unpackbits(np.frombuffer(zlib.decompress(base64.b64decode(text)), np.uint8))
    shades = bits[: 2 * pixels**2].reshape(pixels, pixels, 2) @ np.array([2.0, 1.0])
    return np.asarray(shades * (INK_OF_BLACK / (SHADES - 1)))


def triples(data: "Data", count: int) -> list[Array]:
    """The rows of the training images through which the planes pass: the same for every run."""
    rng = np.random.default_rng(0)
    return [rng.choice(len(data.train), 3, replace=False) for _ in range(count)]


def train(
    settings: Settings, config: Config, dataset: str, data: "Data", workspace: Workspace
) -> "Run":
    """Train or resume one run, with its regions measured after every epoch."""
    from eigendecay.experiments.monitor import CollapseWarning
    from eigendecay.experiments.survey import calibrated, survey
    from eigendecay.experiments.training import pretrain

    corners = [data.train.take(rows) for rows in triples(data, settings.planes)]

    def measure(epoch: int, encoder: Any) -> dict[str, Any]:
        return survey(encoder if epoch else calibrated(encoder, data.train, config), corners)

    digest = hashlib.sha256(repr((config, settings.planes)).encode()).hexdigest()[:8]
    folder = workspace.runs / "regions" / f"{dataset}-{config.method}-{config.seed}-{digest}"
    with warnings.catch_warnings(action="ignore", category=CollapseWarning):
        trained = pretrain(data, config, folder, callback=measure, progress=False)
    print(f"finished {folder}", file=sys.stderr)
    return trained


def trajectory(dataset: str, trained: "Run") -> dict[str, Any]:
    """One list for each measurement, with an entry for each epoch from 0."""
    config, history = trained.config, trained.history
    kept = ("regions", "area", "eccentricity", "sides", "accuracy")
    spectra = {"nesum": "encoder", "beta": "encoder", "projector_nesum": "projector"}

    def brief(value: float | None) -> float | None:
        return None if value is None else round(value, 3)

    return (
        {"dataset": dataset, "method": config.method, "seed": config.seed}
        | {"batch_norm": config.batch_norm, "steps": trained.step}
        | {key: [record[key] for record in history] for key in kept}
        | {
            key: [brief(record[part][key.removeprefix("projector_")]) for record in history]
            for key, part in spectra.items()
        }
    )


def picture(settings: Settings, trained: "Run", data: "Data") -> dict[str, Any]:
    """The final regions on the first plane."""
    from eigendecay.experiments.survey import plane_of, regions_of
    from eigendecay.sim.regions.ink import ink

    encoder = trained.encoder()
    plane = plane_of(encoder, data.train.take(triples(data, 1)[0]))
    (regions,) = regions_of(encoder, [plane], polygons=True)
    return {
        "regions": len(regions),
        "points": (plane.points / regions.half_width).round(4).tolist(),
        "ink": encode_picture(ink(regions, settings.pixels)),
    }


def collapse(settings: Settings, data: "Data", workspace: Workspace) -> dict[str, Any]:
    """SimSiam as it should be, and without its stop-gradient, from the same initial weights."""
    dataset = settings.datasets[0]
    found: dict[str, Any] = {"healthy": [], "forced": []}
    for seed, kind in product(range(settings.seeds), found):
        config = replace(
            settings.training(dataset, "simsiam", seed),
            stop_gradient=kind == "healthy",
            limit=settings.collapse_images,
            epochs=settings.collapse_epochs,
        )
        found[kind].append(trajectory(dataset, train(settings, config, dataset, data, workspace)))
    return found | {"warnings": warnings_of_collapse(found["healthy"], found["forced"])}


def run(config: Settings, workspace: Workspace) -> dict[str, Any]:
    from eigendecay.experiments.data.sources import load_data

    sets = {dataset: load_data(dataset, workspace.data) for dataset in config.datasets}
    for dataset, data in sets.items():
        if data.train.labels is None:
            raise ValueError(f"the study needs the labels of {dataset}")
    collapsing = collapse(config, sets[config.datasets[0]], workspace)
    repeats = [(seed, True) for seed in range(config.seeds)]
    repeats += [(seed, False) for seed in range(config.seeds_without_batch_norm)]
    runs: list[dict[str, Any]] = []
    pictures: dict[str, dict[str, Any]] = {dataset: {} for dataset in sets}
    for repeat, (dataset, data), method in product(repeats, sets.items(), config.methods):
        trained = train(config, config.training(dataset, method, *repeat), dataset, data, workspace)
        runs.append(trajectory(dataset, trained))
        if repeat == repeats[0]:
            pictures[dataset][method] = picture(config, trained, data)
    return {
        "claims": judge(runs, collapsing),
        "runs": runs,
        "collapse": collapsing,
        "pictures": pictures,
    }
