"""Probe accuracy on CIFAR-10 against training time, for the fast preset and for lightly.

Time counts training steps alone, in seconds and in epochs of our default recipe. Every encoder is
scored by the probe of `pretrain`. lightly (pip install lightly) trains the default `small` encoder
for a fixed time, with AdamW, small batches and mild crops.
"""

import argparse
import tempfile
import time
from dataclasses import replace

import torch

from eigendecay.cli.output import assignments
from eigendecay.experiments import Config, Objective, pretrain
from eigendecay.experiments.data.sources import load_data
from eigendecay.experiments.encoders.networks import build_encoder
from eigendecay.experiments.monitor import Monitor
from eigendecay.experiments.runtime.hardware import (
    autocast,
    fast_kernels,
    pick_device,
    pick_precision,
)
from pretraining import Pairs, ours

PEER_RECIPES = {
    "simclr": Config(method="simclr", projector_width=256, batch_size=128),
    "barlow": Config(method="barlow", batch_size=128),
}


def fast(data, config):
    with tempfile.TemporaryDirectory() as folder:
        config = replace(config, monitor_every=config.epochs)
        first, *_, last = pretrain(data, config, folder).history
    return last["seconds"], last["accuracy"], first["accuracy"]


def lightly(data, config, seconds, workers):
    """Its views and loss, with channels-last, a fused optimiser and a schedule by the clock."""
    from lightly.loss import BarlowTwinsLoss, NTXentLoss
    from lightly.transforms import SimCLRTransform

    torch.manual_seed(0)
    device = pick_device()
    precision = pick_precision("auto", device)
    model = Objective(build_encoder(config, 32, [0.47] * 3, [0.25] * 3), config, 10).to(device)
    loss = (
        NTXentLoss(config.temperature) if config.method == "simclr" else BarlowTwinsLoss(config.rho)
    )
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=config.weight_decay, fused=True)
    views = SimCLRTransform(32, cj_strength=0.5, min_scale=0.3, gaussian_blur=0, normalize=None)
    pairs = Pairs(data.train.items, views)
    order = torch.cat([torch.randperm(len(data.train)) for _ in range(100)]).numpy()
    loader = torch.utils.data.DataLoader(
        pairs, config.batch_size, sampler=order, num_workers=workers
    )
    with fast_kernels(device):
        start = time.perf_counter()
        for batch in loader:
            if (spent := time.perf_counter() - start) >= seconds:
                break
            optimizer.param_groups[0]["lr"] = config.lr_at(int(1e4 * spent / seconds), 10**4, 0.002)
            with autocast(device, precision):
                value = loss(*(model.project(view.to(device)) for view in batch))
            value.backward()
            optimizer.step()
            optimizer.zero_grad()
    monitor = Monitor(data, config.probe_images, 32, [])
    return spent, monitor.measure(model.eval(), device, precision)["accuracy"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="cifar10, or CIFAR-10 as an image .npz")
    parser.add_argument("--set", nargs="+", metavar="NAME=VALUE", help="changes to the preset")
    parser.add_argument("--lightly", nargs="*", choices=PEER_RECIPES, default=list(PEER_RECIPES))
    parser.add_argument("--times", type=float, default=10, help="lightly's time over ours")
    parser.add_argument("--workers", type=int, default=0, help="lightly's loader processes")
    parser.add_argument("--cpu-time", action="store_true", help="for one thread of a busy machine")
    args = parser.parse_args()
    if args.cpu_time:
        if args.workers:
            parser.error("--cpu-time would not count the workers")
        torch.set_num_threads(1)
        time.perf_counter = time.process_time

    data, default = load_data(args.data), Config()
    epoch = (
        len(data.train) // default.batch_size * default.batch_size / ours(args.data, default, 12)
    )
    print(f"a default epoch takes {epoch:.1f} s", flush=True)

    def report(name, seconds, accuracy):
        print(
            f"{name:<34} {seconds:7.1f} s {seconds / epoch:6.2f} epochs {accuracy:7.2%}", flush=True
        )

    config = Config.load(preset="fast", flags=assignments("--set", args.set))
    seconds, accuracy, untrained = fast(data, config)
    report(f"fast, {config.method} ({untrained:.1%} untrained)", seconds, accuracy)
    for name in args.lightly:
        report(
            f"lightly, {name}",
            *lightly(data, PEER_RECIPES[name], args.times * seconds, args.workers),
        )


if __name__ == "__main__":
    main()
