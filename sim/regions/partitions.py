"""Every linear region of a network on a square."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eigendecay.arrays import FloatArray, IntArray
from eigendecay.sim.regions.network import Network
from eigendecay.sim.regions.tree import Tree
from eigendecay.theory.plane import Plane

MAX_REGIONS = 10_000_000
MAX_BYTES = 2**30
MARGIN = 1.2  # The half-width, in circumradii, at which a plane's three inputs are well inside.


@dataclass(frozen=True, eq=False)
class Partition:
    """Convex polygons, on each of which no neuron changes sign. One entry a region."""

    areas: FloatArray
    sides: IntArray
    eccentricity: FloatArray  # the largest distance between two vertices over the smallest
    vertices: FloatArray | None  # (sides.sum(), 2): polygon after polygon, each anticlockwise
    packed_patterns: NDArray[np.uint8] | None  # `patterns` at one bit a neuron
    half_width: float
    neurons: int

    def __len__(self) -> int:
        return len(self.areas)

    def __repr__(self) -> str:
        return (
            f"<Partition of [-{self.half_width:g}, {self.half_width:g}]^2: {len(self):,} regions>"
        )

    @property
    def polygons(self) -> list[FloatArray]:
        """Each region's (sides, 2) vertices. The list is built anew on each use."""
        if self.vertices is None:
            raise ValueError("the polygons were not kept: pass polygons=True")
        return np.split(self.vertices, np.cumsum(self.sides[:-1]))

    @property
    def patterns(self) -> NDArray[np.bool_]:
        """(regions, neurons), layer after layer: whether a neuron is positive inside a region."""
        if self.packed_patterns is None:
            raise ValueError("the patterns were not kept: pass patterns=True")
        return np.unpackbits(self.packed_patterns, axis=1, count=self.neurons).view(np.bool_)

    @classmethod
    def join(cls, pieces: Sequence[Self]) -> Self:
        """The pieces of one `stream` as one partition."""
        columns = ([getattr(piece, field.name) for piece in pieces] for field in fields(cls))
        return cls(*(np.concatenate(c) if np.ndim(c[0]) else c[0] for c in columns))  # type: ignore[arg-type]


def partition(
    weights: Sequence[ArrayLike],
    biases: Sequence[ArrayLike],
    half_width: float = 1.0,
    *,
    plane: Plane | None = None,
    slope: ArrayLike = 0.0,
    polygons: bool = False,
    patterns: bool = False,
    max_regions: int | None = None,
    workers: int | None = None,
) -> Partition:
    """Every linear region of a ReLU network on the square ``[-half_width, half_width]^2``.

    ``weights`` are (outputs, inputs), and a ReLU follows every layer; it is leaky with a ``slope``
    (one, or one a layer). The network has two inputs, or else the square lies in ``plane``.

    The result is exact, except that a vertex counts as on a line if it misses it by under
    ``TOLERANCE`` times the line's largest term. It is the same for any number of ``workers``,
    which defaults to all cores. More than ``max_regions`` is an error. That limit defaults to
    ``MAX_REGIONS``, or to what fits in 1 GiB if that is less.

    >>> partition([[[1, 0], [0, 1]]], [[0, 0]]).areas
    array([1., 1., 1., 1.])
    """
    tree = _tree(weights, biases, half_width, plane, slope)
    if max_regions is None:
        region_bytes = 24 + 64 * polygons + math.ceil(tree.neurons / 8) * patterns
        max_regions = min(MAX_REGIONS, MAX_BYTES // region_bytes)
    if max_regions < 1:
        raise ValueError(f"max_regions must be at least 1, got {max_regions}")
    too_many = ValueError(
        f"the square holds more than {max_regions:,} regions: "
        "choose a smaller square, or raise the limit on regions"
    )
    if tree.outnumbers(max_regions):
        raise too_many
    pieces, count = [], 0
    for piece in _pieces(tree, half_width, polygons, patterns, workers):
        pieces.append(piece)
        if (count := count + len(piece)) > max_regions:
            raise too_many
    return Partition.join(pieces)


def stream(
    weights: Sequence[ArrayLike],
    biases: Sequence[ArrayLike],
    half_width: float = 1.0,
    *,
    plane: Plane | None = None,
    slope: ArrayLike = 0.0,
    polygons: bool = False,
    patterns: bool = False,
    workers: int | None = None,
) -> Iterator[Partition]:
    """The regions of `partition`, a few thousand at a time and with no limit on their number."""
    tree = _tree(weights, biases, half_width, plane, slope)
    return _pieces(tree, half_width, polygons, patterns, workers)


def _tree(
    weights: Sequence[ArrayLike],
    biases: Sequence[ArrayLike],
    half_width: float,
    plane: Plane | None,
    slope: ArrayLike,
) -> Tree:
    if not 1e-100 < half_width < 1e100:
        raise ValueError(f"half_width must be between 1e-100 and 1e100, got {half_width}")
    network = Network.of(weights, biases, slope)
    if plane is not None:
        return Tree(network.after(half_width * plane.basis, plane.centre))
    if network.inputs != 2:
        raise ValueError(
            f"weights[0] takes {network.inputs} inputs, not 2: pass plane=plane_through(x0, x1, x2)"
        )
    return Tree(network.after(half_width * np.eye(2), np.zeros(2)))


def _pieces(
    tree: Tree, half_width: float, polygons: bool, patterns: bool, workers: int | None
) -> Iterator[Partition]:
    for found in tree.regions(patterns, workers):
        yield Partition(
            areas=found.areas * float(half_width) ** 2,
            sides=found.sides,
            eccentricity=found.eccentricity,
            vertices=found.vertices * half_width if polygons else None,
            packed_patterns=found.patterns if patterns else None,
            half_width=float(half_width),
            neurons=tree.neurons,
        )
