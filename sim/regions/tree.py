"""A network's tree of cuts, in branches that threads walk apart."""

import math
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numba
import numpy as np

from eigendecay.arrays import FloatArray, check_working_array
from eigendecay.sim.regions.network import Network
from eigendecay.sim.regions.walk import LINE, OFF, ON, TOO_DEEP, Found, Layers, Stack, walk
from eigendecay.theory.checks import whole

PIECE = 4096
PATTERN_BYTES = 2**26  # of one piece, which is shorter if its patterns could take more
SQUARE = ((-1, -1), (1, -1), (1, 1), (-1, 1))


class Branch(NamedTuple):
    """The node at the end of ``path``, and all that follow it below the depth ``floor``."""

    path: bytes = b""
    floor: int = 0

    def halves(self) -> list["Branch"]:
        """The same regions, with the largest untouched subtree as a branch of its own."""
        fork = self.path.find(OFF, self.floor)
        if fork < 0:
            return [self]
        return [Branch(self.path, fork + 1), Branch(self.path[:fork] + bytes([ON]), fork + 1)]


class Visit(NamedTuple):
    found: Found
    depth: int  # of the last region found
    left: list[Branch]


class Tree:
    """The cuts that a network with two inputs makes in [-1, 1]^2. Its leaves are the regions."""

    def __init__(self, network: Network, workers: int | None) -> None:
        network.check_range()
        cores = numba.config.NUMBA_NUM_THREADS
        self.workers = whole("workers", cores if workers is None else workers, 1)
        self.layers = pack(network)
        self.neurons = sum(network.widths)

    def regions(self, patterns: bool) -> Iterator[Found]:
        """Every region, in pieces whose order does not depend on the number of workers."""
        piece = min(PIECE, math.ceil(PATTERN_BYTES / self.neurons))
        first = self.visit(Branch(), piece, patterns)
        yield first.found
        waiting = deque(first.left)
        running: deque[Future[Visit]] = deque()
        pool = ThreadPoolExecutor(self.workers)
        try:
            while waiting or running:
                while waiting and len(running) < 4 * self.workers:
                    running.append(pool.submit(self.visit, waiting.popleft(), piece, patterns))
                visit = running.popleft().result()
                waiting += visit.left
                yield visit.found
        finally:
            pool.shutdown(cancel_futures=True)

    def outnumbers(self, limit: int) -> bool:
        """Whether a few random descents show that there are more than ``limit`` regions.

        ``2 ** depth`` of a random descent has the number of leaves as its mean. Bets on its being
        over the limit are therefore at best fair unless that number is, and by Ville's inequality
        fair bets multiply a stake by 1e9 with a probability of 1e-9 at most.
        """
        rng, stake, total = np.random.default_rng(0), 1.0, 0
        for tries in range(1, min(limit // 1000, 2000)):
            path = rng.integers(2, size=64, dtype=np.uint8).tobytes()
            guess = 2 ** min(self.visit(Branch(path), 1).depth, len(path))
            stake, total = stake * (0.85 + 0.15 * guess / limit), total + guess
            if stake > 1e9:
                return True
            if total < limit / 8 * (tries - 7):  # Far below the limit.
                break
        return False

    def visit(self, branch: Branch, budget: int, patterns: bool = False) -> Visit:
        """At most ``budget`` regions from the start of a branch, and the branches that are left."""
        n_layers, _, width = self.layers.tables.shape
        room, resume = max(24, len(branch.path)), TOO_DEEP
        while resume == TOO_DEEP:
            room *= 2
            check_working_array(
                "a walk through the cuts", cuts=room + n_layers, values=2 * room + 5 * width
            )
            stack = Stack(
                path=np.frombuffer(bytearray(branch.path.ljust(room)), np.uint8),
                corners=np.empty((room, room, 2)),
                crossing=np.empty((room, width), np.int64),
                tables=aligned(room + n_layers, 4, width),
            )
            stack.corners[0, :4] = SQUARE
            found = Found(
                areas=np.empty(budget),
                sides=np.empty(budget, np.int64),
                eccentricity=np.empty(budget),
                vertices=np.empty((5 * budget + room, 2)),
                patterns=np.empty((budget * patterns, self.neurons), np.uint8),
            )
            count, depth, resume = walk(self.layers, stack, len(branch.path), branch.floor, found)
        found = Found(
            areas=found.areas[:count],
            sides=found.sides[:count].copy(),
            eccentricity=found.eccentricity[:count].copy(),
            vertices=found.vertices[: found.sides[:count].sum()],
            patterns=np.packbits(found.patterns[:count], axis=1),
        )
        left = Branch(stack.path[:resume].tobytes(), branch.floor).halves() if resume else []
        return Visit(found, depth, left)


def pack(network: Network) -> Layers:
    """Lay the network out as the walk reads it."""
    padded = np.array([LINE * math.ceil(width / LINE) for width in network.widths])
    tables = aligned(len(padded), 4, padded.max())
    for table, bias in zip(tables, network.biases, strict=True):
        table[2, : len(bias)], table[3, : len(bias)] = bias, abs(bias)
    tables[0, :2, : network.widths[0]] = network.weights[0].T
    starts = np.cumsum([0, *np.multiply(network.widths[:-1], padded[1:])], dtype=np.int64)
    outgoing = aligned(starts[-1])
    for k, weight in enumerate(network.weights[1:]):
        outgoing[starts[k] : starts[k + 1]].reshape(-1, padded[k + 1])[:, : len(weight)] = weight.T
    widths, slopes = np.array(network.widths), np.array(network.slopes)
    return Layers(widths, padded, slopes, tables, outgoing, starts)


def aligned(*shape: int) -> FloatArray:
    """An array of zeros that starts on a cache line, so that no vector load straddles two."""
    size = math.prod(shape)
    spare = np.zeros(size + LINE)
    start = -spare.ctypes.data % (LINE * spare.itemsize) // spare.itemsize
    return spare[start : start + size].reshape(shape)
