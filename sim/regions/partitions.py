"""Every linear region of a network on a square."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eigendecay.arrays import FloatArray, IntArray
from eigendecay.sim.regions.network import Network
from eigendecay.sim.regions.tree import Tree
from eigendecay.theory.checks import number, whole
from eigendecay.theory.plane import Plane

MAX_REGIONS = 10_000_000
MAX_BYTES = 2**30
MARGIN = 1.2  # The half-width, in circumradii, at which a plane's three inputs are well inside.


@dataclass(frozen=True, eq=False)
class Partition:
    """The linear regions of a square: convex polygons, on each of which no neuron changes sign.

    ``half_width`` is half the side of the square.
    ``len()`` counts them. ``areas``, ``sides`` and ``eccentricity`` have one entry a region; the
    last is the largest distance between two vertices over the smallest. If they were kept,
    ``vertices`` (sides.sum(), 2) lists polygon after polygon, each anticlockwise, and
    ``packed_patterns`` holds `patterns` at one bit for each of the ``neurons``.
    """

    areas: FloatArray
    sides: IntArray
    eccentricity: FloatArray
    vertices: FloatArray | None
    packed_patterns: NDArray[np.uint8] | None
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
        joined: dict[str, Any] = {
            name: np.concatenate([getattr(piece, name) for piece in pieces])
            for name, value in vars(pieces[0]).items()
            if isinstance(value, np.ndarray)
        }
        return replace(pieces[0], **joined)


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
    (one, or one a layer). The network has two inputs, or else the square lies in ``plane``, from
    `eigendecay.theory.plane_through`. Leave out a linear output layer, which adds no regions.
    ``polygons`` and ``patterns`` keep each region's vertices and its active neurons.

    The result is exact, except that a vertex counts as on a line if it misses it by under
    ``TOLERANCE`` times the line's largest term. It is the same for any number of ``workers``,
    which defaults to all cores. More than ``max_regions`` is an error. That limit defaults to
    ``MAX_REGIONS``, or to what fits in 1 GiB if that is less.

    >>> partition([[[1, 0], [0, 1]]], [[0, 0]]).areas
    array([1., 1., 1., 1.])
    """
    tree = _tree(weights, biases, half_width, plane, slope, workers)
    if max_regions is None:
        region_bytes = 24 + 64 * polygons + math.ceil(tree.neurons / 8) * patterns
        max_regions = min(MAX_REGIONS, MAX_BYTES // region_bytes)
    max_regions = whole("max_regions", max_regions, 1)
    too_many = ValueError(
        f"the square holds more than {max_regions:,} regions: "
        "choose a smaller square, or raise the limit on regions"
    )
    if tree.outnumbers(max_regions):
        raise too_many
    pieces, count = [], 0
    for piece in _pieces(tree, half_width, polygons, patterns):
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
    """The regions of `partition`, a few thousand at a time and with no limit on their number.

    Only a few pieces are in memory at once. `Partition.join` makes them one.

    >>> sum(len(piece) for piece in stream([[[1, 0], [0, 1]]], [[0, 0]]))
    4
    """
    tree = _tree(weights, biases, half_width, plane, slope, workers)
    return _pieces(tree, half_width, polygons, patterns)


def _tree(
    weights: Sequence[ArrayLike],
    biases: Sequence[ArrayLike],
    half_width: float,
    plane: Plane | None,
    slope: ArrayLike,
    workers: int | None,
) -> Tree:
    if not 1e-100 < number("half_width", half_width) < 1e100:
        raise ValueError(f"half_width must be between 1e-100 and 1e100, got {half_width}")
    network = Network.of(weights, biases, slope)
    if plane is not None:
        return Tree(network.after(half_width * plane.basis, plane.centre), workers)
    if network.inputs != 2:
        raise ValueError(
            f"weights[0] takes {network.inputs} inputs, not 2: pass plane=plane_through(x0, x1, x2)"
        )
    return Tree(network.after(half_width * np.eye(2), np.zeros(2)), workers)


def _pieces(tree: Tree, half_width: float, polygons: bool, patterns: bool) -> Iterator[Partition]:
    for found in tree.regions(patterns):
        yield Partition(
            areas=found.areas * float(half_width) ** 2,
            sides=found.sides,
            eccentricity=found.eccentricity,
            vertices=found.vertices * half_width if polygons else None,
            packed_patterns=found.patterns if patterns else None,
            half_width=float(half_width),
            neurons=tree.neurons,
        )
