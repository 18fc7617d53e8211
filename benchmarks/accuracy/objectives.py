"""Probe accuracy after a short run of each objective, beside the untrained encoder's."""

import argparse
from pathlib import Path

from eigendecay.experiments.config import Config
from eigendecay.experiments.data.sources import load_data
from eigendecay.experiments.objectives import methods
from eigendecay.experiments.training import pretrain

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data")
parser.add_argument("--epochs", type=int, default=3)
parser.add_argument("--batch-size", type=int, default=256)
parser.add_argument("--methods", nargs="+", default=methods())
parser.add_argument("--runs", type=Path, default=Path("runs"))
args = parser.parse_args()

data = load_data(args.data)
for method in args.methods:
    config = Config(
        method=method, epochs=args.epochs, batch_size=args.batch_size, monitor_every=args.epochs
    )
    folder = args.runs / f"{Path(args.data).stem}-{method}-{args.epochs}-{args.batch_size}"
    first, *_, last = pretrain(data, config, folder, progress=False).history
    print(
        f"{method:<11} untrained {first['accuracy']:.1%}  trained {last['accuracy']:.1%}"
        f"  encoder NESum {last['encoder']['nesum']:.1f}",
        flush=True,
    )
