"""How close are the predicted learning curves to the observed ones?"""

import argparse
from pathlib import Path

import numpy as np

from eigendecay import compare_curves
from eigendecay.files.embeddings import read_embeddings

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("files", nargs="+", type=Path)
args = parser.parse_args()

print("| File | Worst gap in error | Mean gap in accuracy | Worst gap in accuracy |")
for path in args.files:
    found = compare_curves(*read_embeddings(path).labelled_rows())
    points = 100 * np.abs([c.predicted_accuracy - c.observed_accuracy for c in found])
    worst = max(c.worst_gap for c in found)
    print(f"| {path.stem} | {worst:.1%} | {points.mean():.1f} | {points.max():.1f} |", flush=True)
