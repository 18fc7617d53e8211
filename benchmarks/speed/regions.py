"""How fast is `partition`, beside a float64 forward pass of one point per region?

python benchmarks/speed/regions.py 256x4 128x3 --run RUN --data mnist

Both are in CPU time on one thread. The last column is the wall time of `partition` on all cores.
"""

import argparse
import resource
import time
from functools import partial
from itertools import pairwise

import numpy as np
from threadpoolctl import threadpool_limits

from eigendecay.sim.regions import Network, partition
from timing import duration, print_header, print_row, race


def random_network(shape, seed, slope):
    """He-initialised weights, rounded to float32. ``shape`` is WIDTHxDEPTH."""
    width, depth = map(int, shape.split("x"))
    rng, weights, biases = np.random.default_rng(seed), [], []
    for fan_in, out in pairwise([2, *[width] * depth]):
        weights.append(rng.normal(0, np.sqrt(2 / fan_in), (out, fan_in)).astype(np.float32))
        biases.append((rng.uniform(-1, 1, out) / np.sqrt(fan_in)).astype(np.float32))
    return Network.of(weights, biases, slope)


def trained_network(folder, data, root):
    """A run's encoder on the square about its first three images, scaled to [-1, 1]^2."""
    from eigendecay.experiments.data.sources import load_images
    from eigendecay.experiments.runs import Run
    from eigendecay.experiments.sequential import from_sequential
    from eigendecay.experiments.studies._shared.region_statistics import plane_of
    from eigendecay.sim.regions.partitions import MARGIN

    encoder = Run.load(folder).encoder()
    plane = plane_of(encoder, load_images(data, "train", root).take(slice(3)))
    return from_sequential(encoder.network).after(MARGIN * plane.radius * plane.basis, plane.centre)


def forward(net, points, batch):
    for start in range(0, len(points), batch):
        h = points[start : start + batch]
        for W, b, slope in zip(net.weights, net.biases, net.slopes, strict=True):
            h = h @ W.T
            h += b
            np.maximum(h, slope * h if slope else 0, out=h)


def centres(found):
    sums = np.add.reduceat(found.vertices, np.cumsum(found.sides) - found.sides)
    return sums / found.sides[:, None]


def compare(title, net, rounds):
    ours = partial(partition, net.weights, net.biases, slope=net.slopes)
    found = ours(polygons=True)
    points = centres(found)
    with threadpool_limits(1):
        batches = {
            n: partial(forward, net, points[:20_000], n) for n in (128, 256, 512, 1024, 4096)
        }
        trial = race(batches, 2, time.process_time)
        batch = min(trial, key=trial.get)
        calls = {"ours": partial(ours, workers=1), "pass": partial(forward, net, points, batch)}
        one, yardstick = race(calls, rounds, time.process_time).values()
    (every,) = race({"ours": ours}, rounds).values()
    cells = duration(one), duration(yardstick), f"{one / yardstick:.2f}", duration(every)
    print_row(title, f"{len(found):,}", *cells)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=["256x4"], help="WIDTHxDEPTH")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--slope", type=float, default=0.0)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--run", help="also time this run of the mlp encoder")
    parser.add_argument("--data", default="mnist")
    parser.add_argument("--root", default="data")
    options = parser.parse_args()
    print_header("Width x depth", "Regions", "`partition`", "Forward pass", "Ratio", "All cores")
    for shape in options.shapes:
        compare(shape, random_network(shape, options.seed, options.slope), options.rounds)
    if options.run:
        net = trained_network(options.run, options.data, options.root)
        compare(f"trained, widths {net.widths}", net, options.rounds)
    print(f"\nPeak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
