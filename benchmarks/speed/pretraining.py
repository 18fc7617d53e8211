"""Images a second of Barlow Twins on CIFAR-10, beside lightly (pip install lightly).

Both train the same encoder and projector with the same views, batch size and optimiser. An image
counts once, for its two views. Each side runs in a process of its own.
"""

import argparse
import itertools
import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import torch
from PIL import Image

from eigendecay.experiments.config import Config
from eigendecay.experiments.data.sources import Data, load_images
from eigendecay.experiments.encoders.networks import build_encoder
from eigendecay.experiments.objectives.barlow import BarlowTwins
from eigendecay.experiments.runtime.hardware import pick_device, pick_precision
from eigendecay.experiments.training import pretrain


def isolated(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def ours(source, config, steps):
    """The second epoch of a real run of ``steps`` steps an epoch."""
    count = steps * config.batch_size
    config = replace(config, epochs=2, limit=count, probe_images=10, monitor_every=2)
    with tempfile.TemporaryDirectory() as folder:
        run = pretrain(Data(load_images(source)), config, folder, progress=False)
    return (
        run.step / 2 * config.batch_size / (run.history[2]["seconds"] - run.history[1]["seconds"])
    )


class Pairs(torch.utils.data.Dataset):
    """As torchvision's CIFAR10 serves its images."""

    def __init__(self, pixels, transform):
        self.pixels, self.transform = pixels, transform

    def __len__(self):
        return 100 * len(self.pixels)

    def __getitem__(self, row):
        return self.transform(Image.fromarray(self.pixels[row % len(self.pixels)]))


def theirs(source, config, steps, trials):
    """lightly's loop for each (precision, channels-last, workers), with a fused optimiser."""
    from lightly.loss import BarlowTwinsLoss
    from lightly.transforms import SimCLRTransform

    device, rates = pick_device(config.device), []
    on_gpu = torch.backends.cudnn.benchmark = device.type == "cuda"
    pairs = Pairs(load_images(source).items, SimCLRTransform(32, cj_strength=0.5, gaussian_blur=0))
    for precision, channels_last, workers in trials:
        layout = torch.channels_last if channels_last else torch.contiguous_format
        parts = BarlowTwins(build_encoder(config, 32, [0] * 3, [1] * 3), config, 10)
        model = torch.nn.Sequential(parts.encoder.network, parts.projector)
        model.to(device, memory_format=layout)
        criterion = BarlowTwinsLoss(config.rho)
        kind = torch.optim.AdamW if config.optimizer == "adamw" else torch.optim.SGD
        momentum = {} if config.optimizer == "adamw" else {"momentum": config.momentum}
        optimizer = kind(model.parameters(), 1e-4, fused=True, **momentum)
        loader = torch.utils.data.DataLoader(
            pairs,
            config.batch_size,
            shuffle=True,
            num_workers=workers,
            pin_memory=on_gpu,
            multiprocessing_context="fork" if workers else None,
        )
        warm_up = max(steps // 2, 1)
        for step, views in enumerate(itertools.islice(loader, warm_up + steps), 1):
            views = [view.to(device, memory_format=layout, non_blocking=True) for view in views]
            with torch.autocast(device.type, torch.bfloat16, precision == "bfloat16"):
                loss = criterion(*map(model, views))
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            if step in (warm_up, warm_up + steps):
                loss.item()
                if step == warm_up:
                    start = time.perf_counter()
                else:
                    rates.append(steps * config.batch_size / (time.perf_counter() - start))
    return rates


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="cifar10, or CIFAR-10 as an image .npz")
    parser.add_argument("--encoder", default="small")
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--workers", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--compile", action="store_true", help="also time ours compiled")
    args = parser.parse_args()
    native = pick_precision("auto", pick_device())
    config = Config(encoder=args.encoder, views="cifar", precision=native)

    rate = isolated(ours, args.data, config, args.steps)
    print(f"{f'eigendecay, {native}':<46} {rate:8.0f} images/s", flush=True)
    if args.compile:
        compiled = isolated(ours, args.data, replace(config, compile=True), args.steps)
        print(f"{f'eigendecay, {native}, compiled':<46} {compiled:8.0f} images/s", flush=True)
    variants = dict.fromkeys([("float32", False), (native, False), (native, True)])
    trials = [(*variant, workers) for variant in variants for workers in args.workers]
    for trial, peer in zip(
        trials, isolated(theirs, args.data, config, args.steps, trials), strict=True
    ):
        name = f"lightly, {trial[0]}{', channels-last' * trial[1]}, {trial[2]} workers"
        print(f"{name:<46} {peer:8.0f} images/s   ours is {rate / peer:.2f}x")


if __name__ == "__main__":
    main()
