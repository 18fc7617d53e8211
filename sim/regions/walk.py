"""The compiled walk through the tree of cuts.

Inside a region of the layers before it, a neuron is a line ``a x + b y + c``. A layer's *table*
has the rows a, b, c and *size*: the largest term that went into the line, which sets the scale of
its rounding error. Each node of the tree is a convex polygon with the lines that still cross it.
Once a line misses a polygon, its neuron is added to the next layer's table for all the polygons
below. Nothing is ever taken out of a table, so a large neuron leaves no error where it is off.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np

from eigendecay.arrays import Array, FloatArray, IntArray
from eigendecay.sim.regions.product import BLOCK, add_block

F = TypeVar("F", bound=Callable[..., Any])

TOLERANCE = 1e-12
OFF, ON, UNSURE = 0, 1, 2
TOO_DEEP = -1


def compiled(function: F) -> F:
    options = {"fastmath": {"contract", "nnan", "nsz"}, "error_model": "numpy", "forceinline": True}
    return cast(F, numba.njit(function, cache=True, nogil=True, **options))


class Layers(NamedTuple):
    """A network on [-1, 1]^2. Rows are padded with zeros to whole blocks."""

    widths: IntArray
    slopes: FloatArray
    tables: FloatArray  # (layers, 4, width): each layer while all neurons before it are zero
    outgoing: FloatArray  # for each layer and block of the next, the (neurons, BLOCK) weights
    starts: IntArray  # where each layer begins in `outgoing`


class Stack(NamedTuple):
    """What is known at each depth on the way from the square to the present polygon."""

    path: Array  # the side taken at each cut: OFF first, then ON
    corners: FloatArray  # (depth, vertex, 2)
    crossing: IntArray  # (depth, width): neurons whose lines cross, the one that cuts last
    tables: FloatArray  # (depth + layer, 4, width)


class Found(NamedTuple):
    """Room for the regions of one walk."""

    areas: FloatArray
    sides: IntArray
    eccentricity: FloatArray
    vertices: FloatArray
    patterns: Array  # (regions, neurons), with no rows if they are not wanted


@compiled
def walk(net: Layers, stack: Stack, given: int, floor: int, found: Found) -> tuple[int, int, int]:
    """Follow the first ``given`` steps of ``stack.path``, then list regions depth first.

    The walk never turns back above the depth ``floor``. It returns the number of regions, the
    depth of the last, and the length of the path from which to go on: 0 if nothing is left.
    """
    widths, slopes, first_tables, outgoing, starts = net
    path, corners, crossing, tables = stack
    areas, sides, eccentricity, vertices, patterns = found
    last = len(widths) - 1
    n_corners, n_crossing, layer_at = np.empty((3, len(path)), np.int64)
    table_of = np.empty(len(widths), np.int64)
    firsts = np.cumsum(widths) - widths
    states = np.empty(widths.sum(), np.uint8)
    settled = np.empty(tables.shape[2], np.int64)
    terms = np.empty((tables.shape[2], 4))

    count = stored = depth = layer = 0
    n_corners[0] = 4
    copy(first_tables[0], tables[0])
    fresh = True
    while True:
        polygon, lines = corners[depth, : n_corners[depth]], crossing[depth]
        state = states[firsts[layer] : firsts[layer] + widths[layer]]
        slot = depth + layer + 1
        if fresh:
            table_of[layer] = slot - 1
            screen(tables[slot - 1], polygon, state)
            n_lines, n_settled = sort_out(state, layer < last, lines, settled)
            candidates = lines[:n_lines]
        else:
            candidates = crossing[depth - 1, : n_crossing[depth - 1]]
            settled[0], n_settled = crossing[depth - 1, len(candidates)], 1
            state[settled[0]] = path[depth - 1]
        table = tables[table_of[layer]]
        n_lines, n_settled = classify(table, polygon, candidates, state, lines, settled, n_settled)
        if layer < last:
            n_terms = gather(table, settled[:n_settled], state, slopes[layer], terms)
            source, target = first_tables[layer + 1] if fresh else tables[slot - 1], tables[slot]
            for column in range(0, widths[layer + 1], BLOCK):
                weights = outgoing[starts[layer] + column * widths[layer] :]
                add_block(terms, settled, n_terms, weights, source, target, column)

        fresh = n_lines == 0 and layer < last
        if fresh:
            layer += 1
            continue
        if n_lines:
            if depth + 1 == len(path) or 2 * len(polygon) > corners.shape[1]:
                return 0, 0, TOO_DEEP
            n_crossing[depth], layer_at[depth] = n_lines - 1, layer
            if depth >= given:
                path[depth] = OFF
        else:
            areas[count], eccentricity[count] = measure(polygon)
            sides[count] = len(polygon)
            copy(polygon, vertices[stored:])
            if len(patterns):
                copy(states, patterns[count])
            count, stored, given, reached = count + 1, stored + len(polygon), 0, depth
            depth -= 1
            while depth >= floor and path[depth] == ON:
                depth -= 1
            if depth < floor:
                return count, reached, 0
            path[depth], layer = ON, layer_at[depth]
            if count == len(areas) or stored + corners.shape[1] > len(vertices):
                return count, reached, depth + 1
        n_corners[depth + 1] = clip(
            corners[depth, : n_corners[depth]],
            tables[table_of[layer]],
            crossing[depth, n_crossing[depth]],
            1.0 if path[depth] == ON else -1.0,
            corners[depth + 1],
        )
        depth += 1


@compiled
def copy(source: Array, target: Array) -> None:
    for i in range(source.size):
        target.flat[i] = source.flat[i]


@compiled
def size_of(table: FloatArray, j: int) -> float:
    return float(max(table[3, j], abs(table[0, j]) + abs(table[1, j]) + abs(table[2, j])))


@compiled
def screen(table: FloatArray, polygon: FloatArray, state: Array) -> None:
    """Settle, in one vectorised pass, the neurons whose lines miss the polygon's bounding box."""
    left = right = polygon[0, 0]
    bottom = top = polygon[0, 1]
    for k in range(1, len(polygon)):
        left, right = min(left, polygon[k, 0]), max(right, polygon[k, 0])
        bottom, top = min(bottom, polygon[k, 1]), max(top, polygon[k, 1])
    x, y, dx, dy = (right + left) / 2, (top + bottom) / 2, (right - left) / 2, (top - bottom) / 2
    for j in range(len(state)):
        value = table[0, j] * x + table[1, j] * y + table[2, j]
        reach = abs(table[0, j]) * dx + abs(table[1, j]) * dy + TOLERANCE * size_of(table, j)
        state[j] = ON if value > reach else OFF if value <= -reach else UNSURE


@compiled
def sort_out(state: Array, needed: bool, unsure: IntArray, settled: IntArray) -> tuple[int, int]:
    """List the unsure neurons and, if ``needed``, the others. Returns both counts."""
    n_unsure = n_settled = 0
    for j in range(len(state)):  # without branches, which would be guessed wrong
        unsure[n_unsure] = j
        n_unsure += state[j] == UNSURE
        if needed:
            settled[n_settled] = j
            n_settled += state[j] != UNSURE
    return n_unsure, n_settled


@compiled
def classify(
    table: FloatArray,
    polygon: FloatArray,
    candidates: IntArray,
    state: Array,
    crossing: IntArray,
    settled: IntArray,
    n_settled: int,
) -> tuple[int, int]:
    """Append each candidate to ``crossing`` or to ``settled``, and return their lengths.

    The line that cuts most evenly goes last in ``crossing``, which keeps the tree shallow.
    """
    n_crossing = best = 0
    evenest = 0.0
    for j in candidates:
        low = high = table[0, j] * polygon[0, 0] + table[1, j] * polygon[0, 1] + table[2, j]
        for k in range(1, len(polygon)):
            value = table[0, j] * polygon[k, 0] + table[1, j] * polygon[k, 1] + table[2, j]
            low, high = min(low, value), max(high, value)
        margin = TOLERANCE * size_of(table, j)
        if min(high, -low) > margin:
            evenness = min(high, -low) / (high - low)
            if evenness > evenest:
                evenest, best = evenness, n_crossing
            crossing[n_crossing] = j
            n_crossing += 1
        else:
            state[j] = ON if high > margin else OFF
            settled[n_settled] = j
            n_settled += 1
    if n_crossing:
        crossing[best], crossing[n_crossing - 1] = crossing[n_crossing - 1], crossing[best]
    return n_crossing, n_settled


@compiled
def gather(
    table: FloatArray,
    neurons: IntArray,
    state: Array,
    slope: float,
    terms: FloatArray,
) -> int:
    """Write the outputs that are not zero to ``terms``, and return their number.

    ``neurons`` is overwritten with the offsets of their outgoing weights.
    """
    count = 0
    for j in neurons:
        neurons[count] = j
        count += (state[j] == ON) | (slope != 0)
    for k in range(count):
        j = neurons[k]
        gain = 1.0 if state[j] == ON else slope
        for row in range(3):
            terms[k, row] = gain * table[row, j]
        terms[k, 3], neurons[k] = gain * size_of(table, j), j * BLOCK
    return count


@compiled
def clip(polygon: FloatArray, table: FloatArray, j: int, sign: float, part: FloatArray) -> int:
    """Write the part of ``polygon`` on one side of line ``j``, and return how many vertices."""
    a, b, c = sign * table[0, j], sign * table[1, j], sign * table[2, j]
    margin = TOLERANCE * size_of(table, j)
    count = 0
    x0, y0 = polygon[-1, 0], polygon[-1, 1]
    before = a * x0 + b * y0 + c
    for k in range(len(polygon)):
        x, y = polygon[k, 0], polygon[k, 1]
        value = a * x + b * y + c
        if min(before, value) < -margin and max(before, value) > margin:
            t = before / (before - value)
            part[count, 0], part[count, 1] = x0 + t * (x - x0), y0 + t * (y - y0)
            count += 1
        if value >= -margin:
            part[count, 0], part[count, 1] = x, y
            count += 1
        x0, y0, before = x, y, value
    return count


@compiled
def measure(polygon: FloatArray) -> tuple[float, float]:
    """Area, taken about a vertex so that tiny polygons keep their digits, and eccentricity."""
    area, nearest, farthest = 0.0, math.inf, 0.0
    x0, y0 = polygon[0, 0], polygon[0, 1]
    for k in range(1, len(polygon)):
        x, y = polygon[k, 0], polygon[k, 1]
        area += (polygon[k - 1, 0] - x0) * (y - y0) - (polygon[k - 1, 1] - y0) * (x - x0)
        for other in range(k):
            squared = (x - polygon[other, 0]) ** 2 + (y - polygon[other, 1]) ** 2
            nearest, farthest = min(nearest, squared), max(farthest, squared)
    return area / 2, math.sqrt(farthest / nearest)
