"""A partition's boundaries as an image."""

import numpy as np

from eigendecay.arrays import FloatArray
from eigendecay.sim.regions.partitions import Partition

POLYGONS_AT_ONCE = 4096


def ink(regions: Partition, pixels: int) -> FloatArray:
    """The length of boundary in each pixel, in pixel widths. Row 0 is the square's bottom.

    Regions too small to see still darken their pixel, so density shows at any count.
    """
    if regions.vertices is None:
        raise ValueError("the polygons were not kept: pass polygons=True")
    image = np.zeros(pixels * pixels)
    bounds = np.concatenate([[0], np.cumsum(regions.sides)])
    for first in range(0, len(regions), POLYGONS_AT_ONCE):
        ends = bounds[first : first + POLYGONS_AT_ONCE + 1]
        starts = (regions.vertices[ends[0] : ends[-1]] / regions.half_width + 1) * (pixels / 2)
        following = np.arange(1, len(starts) + 1)
        following[ends[1:] - ends[0] - 1] = ends[:-1] - ends[0]
        steps = starts[following] - starts
        # Two polygons share each inner edge, and pass along it in opposite directions.
        once = (steps[:, 0] > 0) | ((steps[:, 0] == 0) & (steps[:, 1] > 0))
        starts, steps = starts[once], steps[once]
        lengths = np.hypot(*steps.T)
        dots = np.ceil(3 * lengths).astype(np.int64)
        edge = np.repeat(np.arange(len(dots)), dots)
        along = (np.arange(len(edge)) - (np.cumsum(dots) - dots)[edge] + 0.5) / dots[edge]
        x, y = (
            (starts[:, axis][edge] + along * steps[:, axis][edge])
            .astype(np.int64)
            .clip(0, pixels - 1)
            for axis in (0, 1)
        )
        np.add.at(image, y * pixels + x, (lengths / dots)[edge])
    return image.reshape(pixels, pixels)
