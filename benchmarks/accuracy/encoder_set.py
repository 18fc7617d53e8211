"""Which encoders does ``encoder_ranking.py`` rank? This embeds 3,000 images with each.

    python benchmarks/accuracy/encoder_set.py cifar10 OUT --runs sweep=out/runs/encoders

It trains small encoders briefly and downloads published ones. ``--runs`` adds the finished runs in
a folder as a family. It writes OUT/DATA/FAMILY/NAME.npz, and keeps the files that exist.
NAME.copies.npy has augmented copies of some images, for LiDAR.

The documented figures have these sets, with the runs of ``eigendecay run STUDY --scale cpu``:

    cifar10 --swap   sweep= some runs of fig4 and fig6, steered= those of steering
    mnist            mlps= those of regions-long
    fashion-mnist    steered= and mlps= some of the same runs
"""

import argparse
import tempfile
import warnings
from pathlib import Path

import numpy as np

from eigendecay.experiments import Config, pretrain
from eigendecay.experiments.data.sources import Data, load_data
from eigendecay.experiments.embedding import features
from eigendecay.experiments.pretrained import load_encoder
from eigendecay.experiments.runs import CHECKPOINT, Run
from eigendecay.files.atomic import atomic

ROWS, COPIED_ROWS, COPIES = 3000, 500, 4
SHORT = {"size": 16, "widths": (16, 32, 128), "projector_width": 128, "batch_size": 64}
SHORT |= {"limit": 3000, "epochs": 4, "probe_images": 10, "monitor_every": 100}
MLP = {"encoder": "mlp", "widths": (256, 256)}
UNSTOPPED = {"method": "simsiam", "stop_gradient": False, "predictor": False}
# Each family's kept epochs, and its recipes.
RECIPES = {
    "untrained": (
        (0,),
        {
            "narrow": {"widths": (16, 32, 32)},
            "small": {"widths": (32, 64, 128, 512)},
            "shallow": {"widths": (64,)},
            "whitened": {"encoder": "whitened", "widths": (32, 64, 384), "size": 24},
            "mlp": MLP,
            "wide-mlp": MLP | {"widths": (768,)},
        },
    ),
    "early": (
        (1, 4),
        {
            "simclr": {"method": "simclr", "widths": (16, 32, 256)},
            "vicreg": {"method": "vicreg", "widths": (16, 32, 64)},
            "barlow-mlp": MLP | {"method": "barlow"},
        },
    ),
    "supervised": (
        (1, 2, 4),
        {"small": {"method": "supervised"}, "mlp": MLP | {"method": "supervised"}},
    ),
    "collapsing": (
        (1, 2),
        {
            "simsiam": UNSTOPPED | {"optimizer": "sgd", "lr": 0.5, "weight_decay": 0.01},
            "simsiam-mlp": UNSTOPPED | MLP | {"batch_norm": False, "lr": 0.005},
            "barlow": {"method": "barlow", "rho": 1e-9, "lr": 0.01},
        },
    ),
}
PUBLISHED = [("timm/resnet18.a1_in1k", 32)]
PUBLISHED_FOR_CIFAR = [
    ("timm/resnet18.a1_in1k", 64),
    ("facebook/dinov2-small", 112),
    ("timm/vit_small_patch16_224.dino", 112),
    ("facebook/vit-mae-base", 112),
]


def store(path, encoder, images, copies=True):
    if copies:
        found = features(images.take(slice(COPIED_ROWS)), encoder, copies=COPIES)
        with atomic(path.with_suffix(".copies.npy")) as scratch:
            np.save(scratch, found.reshape(-1, COPIES, found.shape[1]))
    with atomic(path) as scratch:
        np.savez(scratch, X=features(images, encoder), y=images.labels)
    print(path, flush=True)


def train(data, images, stem, epochs, recipe):
    """The encoder learns from other images than it embeds."""
    paths = {epoch: stem.with_name(f"{stem.name}-{epoch}.npz") for epoch in epochs}

    def keep(epoch, encoder):
        if epoch in paths:
            store(paths[epoch], encoder, images)

    if not all(path.exists() for path in paths.values()):
        config = Config(**SHORT | recipe | {"epochs": max(epochs)})
        with tempfile.TemporaryDirectory() as run, warnings.catch_warnings(action="ignore"):
            pretrain(data, config, run, callback=keep, progress=False)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="cifar10, mnist or fashion-mnist")
    parser.add_argument("out", type=Path)
    parser.add_argument("--root", default="data")
    parser.add_argument("--swap", action="store_true", help="embed the training split instead")
    parser.add_argument("--runs", nargs="*", default=[], metavar="FAMILY=FOLDER")
    options = parser.parse_args(arguments)
    data, out = load_data(options.data, options.root), options.out / options.data
    embedded, learnt = (data.train, data.test) if options.swap else (data.test, data.train)
    images, others = embedded.sample(ROWS), Data(learnt, embedded.sample(10))
    for family, (epochs, recipes) in RECIPES.items():
        for name, recipe in recipes.items():
            train(others, images, out / family / name, epochs, recipe)
    for name, size in PUBLISHED + PUBLISHED_FOR_CIFAR * (options.data == "cifar10"):
        if not (path := out / "published" / f"{Path(name).name}-{size}.npz").exists():
            store(path, load_encoder(name, size), images, copies=size <= 32)
    for family, _, folder in (text.partition("=") for text in options.runs):
        for run in (Run.load(file.parent) for file in sorted(Path(folder).glob(f"*/{CHECKPOINT}"))):
            if run.finished and not (path := out / family / f"{run.folder.name}.npz").exists():
                store(path, run.encoder(), images)


if __name__ == "__main__":
    main()
