"""How long does each command take, with its start-up and its figures?"""

import os
import subprocess
import sys
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from eigendecay import PMPClassifier
from synthetic import clusters
from timing import duration, print_header, print_row, race

LABELS = 60
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")}


def command_lines(pool=(60_000, 512), labelled=(6000, 448), unseen=(300_000, 256)):
    """Write inputs of these shapes here, and return each command line with a word on its input."""
    X, y = clusters(*pool)
    np.save("pool.npy", X)
    cells = "".join(f"{row},class {label}\n" for row, label in enumerate(y[:LABELS]))
    Path("few.csv").write_text(f"row,label\n{cells}")
    X, y = clusters(*labelled)
    np.savez("labelled.npz", X=X, y=y)
    X, y = clusters(*unseen)
    np.save("unseen.npy", X)
    PMPClassifier().fit(X[:LABELS], y[:LABELS]).save("model.npz")

    shape = "{0[0]:,} x {0[1]:,}".format
    few = f"{LABELS} labels in {shape(pool)}"
    return {
        "spectrum pool.npy": shape(pool),
        "curves labelled.npz": shape(labelled),
        "fit pool.npy --labels few.csv": few,
        "forecast pool.npy --labels few.csv": few,
        "predict model.npz unseen.npy": shape(unseen),
        "demo": "4,000 x 384",
        "verify": "every statement",
    }


def run(line, threads):
    """Each run writes to a new folder, so it finds nothing to reuse or to refuse to overwrite."""
    inputs = [Path(word).resolve() if Path(word).is_file() else word for word in line.split()]
    with TemporaryDirectory() as folder:
        done = subprocess.run(
            [sys.executable, "-m", "eigendecay", *inputs],
            cwd=folder,
            env=os.environ | threads,
            capture_output=True,
            text=True,
        )
    if done.returncode:
        sys.exit(done.stderr)


def main():
    print_header("Command", "Input", "One thread", "Default")
    with TemporaryDirectory() as folder, chdir(folder):
        for line, given in command_lines().items():
            runs = {"one": partial(run, line, ONE_THREAD), "default": partial(run, line, {})}
            print_row(f"`{line.split()[0]}`", given, *map(duration, race(runs, 2).values()))


if __name__ == "__main__":
    main()
