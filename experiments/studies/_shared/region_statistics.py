"""The linear regions of an encoder on planes through images."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from torch.optim.swa_utils import update_bn

from eigendecay.arrays import Array
from eigendecay.experiments.compact_values import digits
from eigendecay.experiments.config import Config
from eigendecay.experiments.data.images import Images
from eigendecay.experiments.encoders.networks import Encoder
from eigendecay.experiments.sequential import from_sequential
from eigendecay.experiments.studies._shared.region_claims import MOST_SIDES, QUANTILES
from eigendecay.experiments.training.views import draw, render
from eigendecay.sim.regions.partitions import MARGIN, Partition, partition
from eigendecay.theory.plane import Plane, plane_through

CALIBRATION_IMAGES = 4096


def inputs_of(encoder: Encoder, images: Images) -> Array:
    """A few images, as ``encoder.network`` receives them."""
    (pixels,) = images.batches(encoder.framing, len(images), encoder.mean.device)
    return encoder.normalize(pixels / 255).numpy(force=True)


def plane_of(encoder: Encoder, images: Images) -> Plane:
    return plane_through(*inputs_of(encoder, images))


def regions_of(
    encoder: Encoder, planes: Sequence[Plane], polygons: bool = False
) -> Iterator[Partition]:
    """The partition of a square about the three images, for each plane."""
    net = from_sequential(encoder.network)
    for plane in planes:
        yield partition(
            net.weights,
            net.biases,
            MARGIN * plane.radius,
            plane=plane,
            slope=net.slopes,
            polygons=polygons,
        )


def measure_regions(encoder: Encoder, triples: Sequence[Images]) -> dict[str, Any]:
    """The number of regions on each plane, and their shapes over all planes, as JSON values.

    ``area`` (as a share of the square) and ``eccentricity`` are ``QUANTILES``. ``sides`` holds the
    shares of regions with 3, 4, ... sides, up to ``MOST_SIDES`` or more.
    """
    found = list(regions_of(encoder, [plane_of(encoder, images) for images in triples]))
    areas = np.concatenate([regions.areas / (2 * regions.half_width) ** 2 for regions in found])
    eccentricity = np.concatenate([regions.eccentricity for regions in found])
    sides = np.concatenate([regions.sides for regions in found]).clip(max=MOST_SIDES)
    shapes = {
        "area": np.quantile(areas, QUANTILES),
        "eccentricity": np.quantile(eccentricity, QUANTILES),
        "sides": np.bincount(sides, minlength=MOST_SIDES + 1)[3:] / len(sides),
    }
    counts = [len(regions) for regions in found]
    return {"regions": counts} | {name: digits(values) for name, values in shapes.items()}


def calibrated(encoder: Encoder, images: Images, config: Config) -> Encoder:
    """A copy of an untrained encoder, with batch norm's statistics taken from views of ``images``.

    They start as 0 and 1, and their first update alone moves every line. Without this, that would
    pass for an effect of the objective.
    """
    copy, size = deepcopy(encoder), encoder.framing.size
    views, rng = config.views_for(images.channels, size), np.random.default_rng(0)
    device = copy.mean.device
    (pixels,) = images.sample(CALIBRATION_IMAGES).batches(copy.framing, CALIBRATION_IMAGES, device)
    update_bn([render(views, pixels, draw(views, rng, len(pixels), size).to(device))], copy)
    return copy
