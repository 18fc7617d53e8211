"""The compiled walk through the tree of cuts.

Inside a region of the layers before it, a neuron is a line ``a x + b y + c``. A layer's *table*
has the rows a, b, c and *size*: the largest term that went into the line, which sets the scale of
its rounding error. Each node of the tree is a convex polygon with the lines that still cross it.
Once a line misses a polygon, its neuron is added to the next layer's table for all the polygons
below. Nothing is ever taken out of a table, so a large neuron leaves no error where it is off.

All compiled code and its constants stay in this file, because numba's cache watches no other.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numba
import numpy as np

from eigendecay.arrays import Array, FloatArray, IntArray

Four = tuple[float, float, float, float]

TOLERANCE = 1e-12
OFF, ON, UNSURE = 0, 1, 2
TOO_DEEP = -1
LINE = 8  # numbers in a cache line


def compiled[F: Callable[..., Any]](function: F) -> F:
    options = {"fastmath": {"contract", "nnan", "nsz"}, "error_model": "numpy", "forceinline": True}
    return cast(F, numba.njit(function, cache=True, nogil=True, **options))


class Layers(NamedTuple):
    """A network on [-1, 1]^2. Rows are padded with zeros to whole cache lines."""

    widths: IntArray
    padded: IntArray  # each width with its padding
    slopes: FloatArray
    tables: FloatArray  # (layers, 4, width): each layer while all neurons before it are zero
    outgoing: FloatArray  # neuron after neuron, the row of its weights in the next layer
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
    widths, padded, slopes, first_tables, outgoing, starts = net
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
            n_terms = gather(table, settled, n_settled, state, slopes[layer], terms)
            copy(first_tables[layer + 1] if fresh else tables[slot - 1], tables[slot])
            weights = outgoing[starts[layer] :]
            add_neurons(terms[:n_terms], settled, weights, padded[layer + 1], tables[slot])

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
    n_neurons: int,
    state: Array,
    slope: float,
    terms: FloatArray,
) -> int:
    """Move the neurons with an output to the front, and write those outputs to ``terms``.

    Returns their number, which outputs of zero make up to a multiple of four.
    """
    count = 0
    for j in neurons[:n_neurons]:
        neurons[count] = j
        count += (state[j] == ON) | (slope != 0)
    for k in range(count):
        j = neurons[k]
        gain = 1.0 if state[j] == ON else slope
        for row in range(3):
            terms[k, row] = gain * table[row, j]
        terms[k, 3] = gain * size_of(table, j)
    while count % 4:
        neurons[count] = 0
        for row in range(4):
            terms[count, row] = 0.0
        count += 1
    return count


@compiled
def add_neurons(
    terms: FloatArray, neurons: IntArray, weights: FloatArray, width: int, table: FloatArray
) -> None:
    """Add the neurons' outputs, times their outgoing ``weights``, to the next layer's table.

    Most of the time is spent here. The inner loop vectorises, and four neurons to a pass over the
    table make the whole walk about twice as fast as one would.
    """
    a, b, c, size = table[0], table[1], table[2], table[3]
    for k in range(0, len(terms), 4):
        w0, w1 = weights[neurons[k] * width :], weights[neurons[k + 1] * width :]
        w2, w3 = weights[neurons[k + 2] * width :], weights[neurons[k + 3] * width :]
        ta, tb, tc = four(terms[k:, 0]), four(terms[k:, 1]), four(terms[k:, 2])
        s0, s1, s2, s3 = four(terms[k:, 3])
        for i in range(width):
            w = w0[i], w1[i], w2[i], w3[i]
            a[i] = add_dot(a[i], ta, w)
            b[i] = add_dot(b[i], tb, w)
            c[i] = add_dot(c[i], tc, w)
            size[i] = max(size[i], abs(s0 * w[0]), abs(s1 * w[1]), abs(s2 * w[2]), abs(s3 * w[3]))


@compiled
def four(values: FloatArray) -> Four:
    return values[0], values[1], values[2], values[3]


@compiled
def add_dot(total: float, u: Four, v: Four) -> float:
    return total + u[0] * v[0] + u[1] * v[1] + u[2] * v[2] + u[3] * v[3]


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
