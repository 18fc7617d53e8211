"""Linear regions of self-supervised ReLU networks (Muthivhi & van Zyl), beside their spectra."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from eigendecay.arrays import Array, FloatArray
from eigendecay.experiments.compact_values import pack, unpack
from eigendecay.experiments.config import Config
from eigendecay.experiments.studies._shared.region_claims import (
    METHODS,
    Trajectory,
    judge,
    judge_collapse,
    select,
    warnings_of_collapse,
)
from eigendecay.experiments.study import Workspace
from eigendecay.experiments.sweeps.inputs import Source
from eigendecay.experiments.sweeps.jobs import Job, sweep
from eigendecay.experiments.sweeps.keys import digest, key_repr

if TYPE_CHECKING:
    from eigendecay.experiments.data.sources import Data
    from eigendecay.experiments.runs import Run
    from eigendecay.experiments.sweeps.cache import Cache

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
    methods: tuple[str, ...] = METHODS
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


@dataclass(frozen=True)
class WarpedSettings(Settings):
    """The views and layers with which self-supervised networks come near supervised ones on MNIST.

    They were chosen on held-out training images. A run is measured after ``every`` so many epochs.
    These fields are not in ``Settings``, because all of its fields go into the names of its jobs.
    """

    widths: tuple[int, ...] = (128, 256)
    views: str = "digits"
    projector_depth: int = 1
    every: int = 1

    def training(self, dataset: str, method: str, seed: int, batch_norm: bool = True) -> Config:
        return replace(
            super().training(dataset, method, seed, batch_norm),
            views=self.views,
            projector_depth=self.projector_depth,
            monitor_every=self.every,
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
    "paper": WarpedSettings(epochs=100, seeds=3, seeds_without_batch_norm=1, planes=8),
}


def encode_picture(ink: FloatArray) -> str:
    """An image of boundaries in ``SHADES`` greys, as text."""
    shades = np.rint(np.minimum(ink / INK_OF_BLACK, 1) * (SHADES - 1)).astype(np.uint8)
    bits = np.packbits(np.unpackbits(shades[..., None], axis=-1)[..., -2:])
    return pack(bits)


def decode_picture(text: str, pixels: int) -> FloatArray:
    bits = np.unpackbits(unpack(text))
    shades = bits[: 2 * pixels**2].reshape(pixels, pixels, 2) @ np.array([2.0, 1.0])
    return np.asarray(shades * (INK_OF_BLACK / (SHADES - 1)))


def triples(data: "Data", count: int) -> list[Array]:
    """The rows of the training images through which the planes pass: the same for every run."""
    rng = np.random.default_rng(0)
    return [rng.choice(len(data.train), 3, replace=False) for _ in range(count)]


def train(cache: "Cache", settings: Settings, config: Config, dataset: str) -> "Run":
    """Train or resume one run, with its regions measured whenever its accuracy is."""
    from eigendecay.experiments.monitor import CollapseWarning
    from eigendecay.experiments.studies._shared.region_statistics import calibrated, measure_regions
    from eigendecay.experiments.training import pretrain

    data = cache.data(dataset)
    if data.train.labels is None:
        raise ValueError(f"the study needs the labels of {dataset}")
    corners = [data.train.take(rows) for rows in triples(data, settings.planes)]

    def measure(epoch: int, encoder: Any) -> dict[str, Any]:
        if epoch % (config.monitor_every or 1):
            return {}
        return measure_regions(
            encoder if epoch else calibrated(encoder, data.train, config), corners
        )

    key = digest(f"({key_repr(config)}, {settings.planes})", 8)
    folder = cache.folder / "regions" / f"{dataset}-{config.method}-{config.seed}-{key}"
    with warnings.catch_warnings(action="ignore", category=CollapseWarning):
        return pretrain(data, config, folder, callback=measure, progress=False)


def trajectory(trained: "Run") -> dict[str, Any]:
    """One list for each measurement, with an entry for each measured epoch from 0."""
    history = [record for record in trained.history if "regions" in record]
    kept = ("regions", "area", "eccentricity", "sides", "accuracy")
    spectra = {"nesum": "encoder", "beta": "encoder", "projector_nesum": "projector"}

    def rounded(value: float | None) -> float | None:
        return None if value is None else round(value, 3)

    return (
        {"steps": trained.step}
        | {key: [record[key] for record in history] for key in kept}
        | {
            key: [rounded(record[part][key.removeprefix("projector_")]) for record in history]
            for key, part in spectra.items()
        }
    )


def picture(settings: Settings, trained: "Run", data: "Data") -> dict[str, Any]:
    """The final regions on the first plane."""
    from eigendecay.experiments.studies._shared.region_statistics import plane_of, regions_of
    from eigendecay.sim.regions.raster import ink

    encoder = trained.encoder()
    plane = plane_of(encoder, data.train.take(triples(data, 1)[0]))
    (regions,) = regions_of(encoder, [plane], polygons=True)
    return {
        "regions": len(regions),
        "points": (plane.points / regions.half_width).round(4).tolist(),
        "ink": encode_picture(ink(regions, settings.pixels)),
    }


def surveyed(
    cache: "Cache", settings: Settings, config: Config, images: Source, pictured: bool
) -> dict[str, Any]:
    """One run's ``trajectory``, and its ``picture`` if that is wanted."""
    trained = train(cache, settings, config, images.name)
    drawn = {"picture": picture(settings, trained, cache.data(images.name))} if pictured else {}
    return trajectory(trained) | drawn


def job(settings: Settings, kind: str, dataset: str, config: Config) -> Job:
    tags = {"kind": kind, "dataset": dataset, "method": config.method, "seed": config.seed}
    pictured = kind == "usual" and config.batch_norm and not config.seed
    arguments = settings, config, Source(dataset), pictured
    return Job(tags | {"batch_norm": config.batch_norm}, surveyed, arguments)


def collapse_jobs(settings: Settings) -> Iterator[Job]:
    """SimSiam as it should be, and without its stop-gradient, from the same initial weights."""
    first, short = settings.datasets[0], settings.collapse_images
    for seed, kind in product(range(settings.seeds), ("healthy", "forced")):
        config = replace(settings.training(first, "simsiam", seed), stop_gradient=kind == "healthy")
        config = replace(config, limit=short, epochs=settings.collapse_epochs)
        yield job(settings, kind, first, config)


def usual_jobs(settings: Settings) -> Iterator[Job]:
    repeats = [(seed, True) for seed in range(settings.seeds)]
    repeats += [(seed, False) for seed in range(settings.seeds_without_batch_norm)]
    for repeat, dataset, method in product(repeats, settings.datasets, settings.methods):
        yield job(settings, "usual", dataset, settings.training(dataset, method, *repeat))


def compared(runs: list[Trajectory]) -> dict[str, Any]:
    """The verdicts on the usual ``runs``, and the runs with their pictures set apart."""
    pictures: dict[str, dict[str, Any]] = {each["dataset"]: {} for each in runs}
    for each in runs:
        if "picture" in each:
            pictures[each["dataset"]][each["method"]] = each.pop("picture")
    return {"claims": judge(runs), "runs": runs, "pictures": pictures}


def run(config: Settings, workspace: Workspace) -> dict[str, Any]:
    found = sweep(workspace, [*collapse_jobs(config), *usual_jobs(config)])
    runs, healthy, forced = (select(found["runs"], kind=k) for k in ("usual", "healthy", "forced"))
    if len(healthy) < 2 or not forced:
        raise ValueError(f"too few runs finished to judge collapse: {found['failed'][0]['error']}")
    warned = warnings_of_collapse(healthy, forced)
    collapse = {"healthy": healthy, "forced": forced, "warnings": warned}
    found |= compared(runs)
    return found | {"claims": [*found["claims"], judge_collapse(collapse)], "collapse": collapse}
