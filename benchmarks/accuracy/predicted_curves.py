"""How far `curves` predicts from what it observes: predicted_curves.py FILE..."""

import sys
from pathlib import Path

import numpy as np

from eigendecay import compare_curves
from eigendecay.files.embeddings import read_embeddings

print("| File | Worst gap in error | Mean gap in accuracy | Worst gap in accuracy |")
for path in map(Path, sys.argv[1:]):
    found = compare_curves(*read_embeddings(path).labelled_rows())
    points = 100 * np.abs([c.predicted_accuracy - c.observed_accuracy for c in found])
    worst = max(c.worst_gap for c in found)
    print(f"| {path.stem} | {worst:.1%} | {points.mean():.1f} | {points.max():.1f} |", flush=True)
