"""What do SpectrumMonitor and PowerLawLoss add to a training step? It uses a GPU if there is one.

Each part is timed alone, on features of the recipe's shape, beside the recipe's plain step on
random 32-pixel images. On a GPU, the step and the penalty are both CUDA graphs.
"""

import argparse
import time

import numpy as np
import torch

from eigendecay.experiments import Config, SpectrumMonitor
from eigendecay.experiments.data.arrays import from_arrays
from eigendecay.experiments.encoders.networks import build_encoder
from eigendecay.experiments.objectives import find_objective
from eigendecay.experiments.runtime.hardware import (
    Graphed,
    fast_kernels,
    pick_device,
    pick_precision,
)
from eigendecay.experiments.spectrum_monitor import MOST_VALUES
from eigendecay.experiments.training.batches import Batches
from eigendecay.experiments.training.calibration import IMAGES, Calibration
from eigendecay.experiments.training.inputs import fit_whitening
from eigendecay.experiments.training.learner import Learner
from eigendecay.experiments.training.steering import Steering
from timing import duration, print_header, print_row

RECIPES = {
    "default": Config(),
    "fast": Config.load(preset="fast"),
    "resnet18": Config(encoder="resnet18"),
}
EPOCH = 50_000


def seconds(call, device, clock, calls, warm_up=0):
    """The mean time of a call, once the device has finished."""

    def after(count):
        for _ in range(count):
            call()
        if device.type == "cuda":
            torch.cuda.synchronize()
        return clock()

    start = after(warm_up)
    return (after(calls) - start) / calls


def costs(config, device, clock, steps):
    """Seconds for a step, an update, a reading, a penalty, and pretrain's corrections per step."""
    images = from_arrays(
        np.random.default_rng(0).integers(256, size=(IMAGES, 32, 32, 3), dtype="u1")
    )
    encoder = build_encoder(config, 32, [0.5] * 3, [0.3] * 3)
    model = find_objective(config.method)(encoder, config, 1)
    fit_whitening(model, images)
    shape = config.batch_size, encoder.feature_count()
    batches = Batches(images, config, 32, model.view_count, device)
    learner = Learner(model, batches.views, device, pick_precision(config.precision, device))
    stream, warm_up = batches.over(range(10**6)), 10 if device.type == "cuda" else 1
    step = seconds(lambda: learner.step(next(stream), 1e-4), device, clock, steps, warm_up)

    # Enough updates for the monitor to fill up, and to cut its sample down several times.
    monitor, features = SpectrumMonitor(), torch.randn(50, *shape, device=device)
    count = 4 * MOST_VALUES // features[0].numel()
    turns = iter(range(count))
    update = seconds(lambda: monitor.update(features[next(turns) % 50]), device, clock, count)
    reading = seconds(monitor.compute, device, clock, 1)

    loss, graph = (
        Steering(1.0, 1.0).penalty,
        Graphed() if device.type == "cuda" else lambda f, x: f(x),
    )

    def gradient(batch):
        batch = batch.detach().requires_grad_()
        return torch.autograd.grad(loss(batch), batch)[0]

    rest = iter(features)
    penalty = seconds(lambda: graph(gradient, next(rest)), device, clock, 40, 10)

    total = config.epochs * (EPOCH // config.batch_size)
    calibration = Calibration(images, 32, config.batch_size, total)
    once = seconds(lambda: calibration.excess(model, 1.0), device, clock, 1, warm_up // 10)
    return (
        step,
        update,
        reading,
        penalty,
        once * sum(map(calibration.is_due, range(1, total))) / total,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", nargs="*", default=list(RECIPES), help=", ".join(RECIPES))
    parser.add_argument("--device", default="auto")
    parser.add_argument("--steps", type=int, help="timed steps (5 on a CPU, 200 on a GPU)")
    parser.add_argument("--cpu-time", action="store_true", help="count CPU seconds")
    options = parser.parse_args()
    device = pick_device(options.device)
    clock = time.process_time if options.cpu_time else time.perf_counter
    steps = options.steps or (200 if device.type == "cuda" else 5)
    print_header("Recipe", "Step", "`update`", "One `compute`", "Penalty", "Corrections")
    for name in options.recipes:
        with fast_kernels(device):
            step, update, reading, *rest = costs(RECIPES[name], device, clock, steps)
        shares = [f"{part / step:.2%}" for part in (update, *rest)]
        print_row(name, duration(step), shares[0], duration(reading), *shares[1:])
