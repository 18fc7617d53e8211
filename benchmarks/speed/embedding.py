"""How fast is embedding CIFAR-10 with a timm model, beside timm's transform in a DataLoader?"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image

from eigendecay.experiments.data.sources import load_images
from eigendecay.experiments.embedding import features
from eigendecay.experiments.pretrained.loading import load_encoder
from timing import race, report


def loop(model, pictures, transform, workers):
    def collate(rows):
        return torch.stack([transform(pictures(row)) for row in rows])

    rows = range(args.images)
    loader = torch.utils.data.DataLoader(
        rows,
        64,
        num_workers=workers,
        collate_fn=collate,
        multiprocessing_context="fork" if workers else None,
    )
    with torch.inference_mode():
        return torch.cat([model(x.contiguous(memory_format=torch.channels_last)) for x in loader])


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", help="cifar10, or CIFAR-10 as an image .npz")
parser.add_argument("--encoder", default="resnet18.a1_in1k")
parser.add_argument("--size", type=int, default=64)
parser.add_argument("--images", type=int, default=1024)
args = parser.parse_args()

encoder = load_encoder(args.encoder, args.size)
recipe = timm.data.resolve_model_data_config(encoder.network)
transform = timm.data.create_transform(**recipe | {"input_size": (3, args.size, args.size)})
arrays = load_images(args.data).take(slice(args.images))

with tempfile.TemporaryDirectory() as folder:
    paths = [Path(folder, f"{row:06}.jpg") for row in range(args.images)]
    for row, path in enumerate(paths):
        arrays.picture(row, 32).resize((500, 375)).save(path)
    sources = {
        "arrays": (arrays, lambda row: Image.fromarray(arrays.items[row])),
        "JPEG files of 500 x 375": (load_images(folder), lambda row: Image.open(paths[row])),
    }
    for name, (images, pictures) in sources.items():
        ours = partial(features, images, encoder, device="cpu")
        peers = {
            f"timm, {n} workers": partial(loop, encoder.network, pictures, transform, n)
            for n in (0, 1, 2)
        }
        half = {"eigendecay, bfloat16": partial(ours, precision="bfloat16")}
        report(f"{args.images} {name}", race({"eigendecay": ours} | half | peers, rounds=2))
        expected = peers["timm, 0 workers"]().numpy()
        print(f"  relative gap {np.linalg.norm(ours() - expected) / np.linalg.norm(expected):.1e}")
