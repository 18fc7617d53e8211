"""Check the CUDA path against the CPU, then record its speed and the presets' accuracy.

Needs lightly (pip install lightly). Each stage's result is written as soon as it is known, and a
stage that fails does not stop the rest. The ResNet-18 runs stay in the studies' cache, --runs. With
--rehearse it runs anywhere, at a tiny scale whose figures mean nothing.
"""

import argparse
import json
import os
import sys
import tempfile
import time
import traceback
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from eigendecay.experiments import PowerLawLoss, SpectrumMonitor
from eigendecay.experiments.config import VIEWS, Config
from eigendecay.experiments.data.sources import load_data, load_images
from eigendecay.experiments.embedding import features
from eigendecay.experiments.objectives import methods
from eigendecay.experiments.result import environment
from eigendecay.experiments.runtime.hardware import pick_device
from eigendecay.experiments.studies._shared.scales import FIGURE_SETUPS
from eigendecay.experiments.studies.fig4 import whiteness
from eigendecay.experiments.study import Workspace
from eigendecay.experiments.sweeps.cache import Cache
from eigendecay.experiments.sweeps.inputs import Source
from eigendecay.experiments.training import pretrain
from eigendecay.experiments.training.loop import DivergedError
from eigendecay.experiments.training.views import draw, render
from eigendecay.files.atomic import atomic
from speed.pretraining import isolated, ours, theirs

PAPERS_ACCURACY = 0.83  # The paper says "about 85%".


class Interrupted(Exception):
    pass


def interrupt(epoch, encoder):
    if epoch == 2:
        raise Interrupted


@contextmanager
def forbidding_waits(device):
    if device == "cpu":
        yield
        return
    torch.cuda.set_sync_debug_mode("error")
    try:
        yield
    finally:
        torch.cuda.set_sync_debug_mode("default")


def gap(found, expected):
    return float(np.linalg.norm(found - expected) / np.linalg.norm(expected))


def flat_weights(run):
    return torch.cat([weight.detach().flatten() for weight in run.model().parameters()])


def agreement(args, paper):
    """Relative gaps to the CPU in float32: of views, of 10 steps of each objective, of features."""
    data, gaps = load_data(args.data), {}
    images = data.test.sample(64)
    pixels = torch.from_numpy(images.items).permute(0, 3, 1, 2)
    for name in ("imagenet", "digits"):
        recipe = VIEWS[name]
        draws = draw(recipe, np.random.default_rng(0), len(pixels), 32)
        views = render(recipe, pixels.to(paper.device), draws.to(paper.device)).cpu()
        gaps[f"{name} views"] = gap(views, render(recipe, pixels, draws))

    short = Config(
        **{"widths": (16, 32, 64), "projector_width": 64, "queue": 100, "batch_size": 32},
        **{"epochs": 2, "limit": 160, "probe_images": 100, "checkpoint_seconds": 0},
        **{"optimizer": "sgd", "lr": 0.01, "precision": "float32", "device": paper.device},
    )
    configs = {method: replace(short, method=method) for method in methods()}
    configs["adamw"] = replace(short, optimizer="adamw", lr=1e-4)
    configs["fast"] = replace(short, encoder="whitened", optimizer="muon", views="fast")
    configs["steered"] = replace(short, beta=1.0)
    configs["warped"] = replace(short, views="digits")
    for name, config in configs.items():
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            start = pretrain(data, replace(config, epochs=0), folder / "start", progress=False)
            cpu = pretrain(data, replace(config, device="cpu"), folder / "cpu", progress=False)
            with suppress(Interrupted):  # So that resuming is checked too.
                pretrain(data, config, folder / "gpu", callback=interrupt, progress=False)
            gpu = pretrain(data, config, folder / "gpu", progress=False)
            gaps[f"{name} losses"] = gap(*(run.tensors()["losses"] for run in (gpu, cpu)))
            weights = [flat_weights(run) for run in (start, gpu, cpu)]
            gaps[f"{name} updates"] = gap(weights[1] - weights[0], weights[2] - weights[0])
            encoder = cpu.encoder()
    gaps["features"] = gap(*(features(images, encoder, device=d) for d in (paper.device, "cpu")))
    # Rounding flips a few ReLUs and pooling choices, which moves the weights more than the losses.
    passed = all(value < (0.1 if "updates" in name else 0.01) for name, value in gaps.items())
    return {"passed": passed, "gaps": gaps}


def speed(args, paper):
    steps, cores = (2, 1) if args.rehearse else (100, len(os.sched_getaffinity(0)))
    trials = [("bfloat16", True, workers) for workers in sorted({max(cores - 2, 1), cores})]
    peer = max(isolated(theirs, args.data, paper, steps, trials))
    rate = ours(args.data, paper, steps)
    without = ours(args.data, replace(paper, cuda_graph=False), steps)
    rates = {"eigendecay": rate, "without its CUDA graph": without, "lightly": peer}
    return {"passed": rate >= 3 * peer, "images a second": rates, "ratio": rate / peer}


def own_loop(args, paper):
    """In a loop of your own, neither the monitor nor the penalty may make the host wait."""
    batches = torch.randn(40, 256, 512, generator=torch.Generator().manual_seed(0))
    batches /= torch.arange(1, 513)
    found = {}
    for device in (paper.device, "cpu"):
        monitor, penalty = SpectrumMonitor(max_rows=2000), PowerLawLoss(1.0)
        features = batches.to(device, torch.bfloat16).requires_grad_()
        penalty(features[0])  # The first call sends its buffers to the device.
        with forbidding_waits(device):
            for batch in features:
                monitor.update(batch)
                (loss := penalty(batch)).backward()
        found[device] = np.array([loss.item(), monitor.compute()["nesum"]])
    gaps = np.abs(found[paper.device] / found["cpu"] - 1).tolist()
    steps = 2 if args.rehearse else 100
    plain, steered = (ours(args.data, replace(paper, beta=beta), steps) for beta in (None, 1.0))
    return {"passed": max(gaps) < 0.01, "gaps": gaps, "penalty's cost": plain / steered - 1}


def timed_run(args, config, most_seconds, least_accuracy):
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        history = pretrain(args.data, replace(config, monitor_every=config.epochs), folder).history
    seconds, accuracy = time.perf_counter() - start, history[-1]["accuracy"]
    found = {"seconds": seconds, "accuracy": accuracy, "untrained": history[0]["accuracy"]}
    found["seconds in steps"] = history[-1]["seconds"]
    return {"passed": seconds <= most_seconds and accuracy >= least_accuracy} | found


def fast_preset(args, paper):
    """As it stands, it must beat 16 epochs of the default recipe, as it does on a CPU."""
    return timed_run(args, Config.load(preset="fast", flags=args.flags), 60, 0.663)


def fast_preset_scaled_up(args, paper):
    """How far a minute goes. These settings are a first guess, so any accuracy passes."""
    larger = {"widths": (256, 512, 512, 2048), "epochs": 100, "batch_size": 512}
    return timed_run(args, Config.load(preset="fast", flags=larger | args.flags), float("inf"), 0)


def papers_run(args, paper):
    """Figure 3's Barlow Twins, under the paper's probe. The seconds are those of its steps."""
    setup, cache = FIGURE_SETUPS["paper"], Cache(Workspace("data", args.runs))
    net = replace(setup.barlow, images=Source(args.data)).but(scaled_loss=paper.scaled_loss)
    pool, test = net.images, net.images.test()
    if args.rehearse:
        net, pool, test = net.but(**args.flags), replace(pool, limit=200), pool.test(100)
    seconds = cache.run(net).seconds
    found = cache.measured(whiteness, net, pool, test, setup.probe, setup.weight_decay).data
    accuracy = found["fixed"] / 100
    passed = seconds <= 180 and accuracy >= PAPERS_ACCURACY
    return {"passed": passed, "seconds": seconds, "accuracy": accuracy, "nesum": found["nesum"]}


def unscaled_loss(args, paper):
    """The same with the loss of Appendix C.1, an unscaled sum. Diverging is a result too."""
    try:
        return papers_run(args, replace(paper, scaled_loss=False)) | {"passed": True}
    except DivergedError as error:
        return {"passed": True, "diverged": str(error)}


def compiled(args, paper):
    start = time.perf_counter()
    rate = ours(args.data, replace(paper, compile=True), 2 if args.rehearse else 100)
    return {"passed": True, "images a second": rate, "seconds in all": time.perf_counter() - start}


STAGES = [agreement, own_loop, speed, compiled]
STAGES += [fast_preset, fast_preset_scaled_up, papers_run, unscaled_loss]


def main():
    stages = {stage.__name__: stage for stage in STAGES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", default="cifar10", help="or CIFAR-10 as an image .npz")
    parser.add_argument("--out", type=Path, default=Path("gpu-check.json"))
    parser.add_argument("--runs", default="out/runs")
    parser.add_argument("--stages", nargs="+", choices=stages, default=list(stages))
    parser.add_argument("--rehearse", action="store_true")
    args = parser.parse_args()
    try:
        device = pick_device("auto" if args.rehearse else "cuda")
    except ValueError as error:
        parser.error(str(error))
    load_images(args.data)
    args.flags = {"device": str(device), "precision": "bfloat16", "probe_images": 50_000}
    if args.rehearse:
        args.flags |= {"encoder": "whitened", "widths": (8, 8, 16), "epochs": 2, "limit": 512}
        args.flags["probe_images"] = 500
    paper = Config.load(preset="paper-barlow", flags=args.flags)

    name = torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu"
    about = environment() | {"device": name, "data": args.data, "rehearsal": args.rehearse}
    passed = True
    for stage in args.stages:
        try:
            found = isolated(stages[stage], args, paper)
        except Exception:
            found = {"passed": False, "error": traceback.format_exc()}
        print(stage, json.dumps(found, indent=1), flush=True)
        passed &= found["passed"]
        earlier = json.loads(args.out.read_bytes()) if args.out.exists() else {}
        kept = earlier if about.items() <= earlier.items() else about
        with atomic(args.out) as scratch:
            scratch.write_text(json.dumps(kept | {stage: found}, indent=1) + "\n")
    sys.exit(not passed)


if __name__ == "__main__":
    main()
