"""Each command in a new process, with its start-up and its figures, beside ``floors.py``."""

import subprocess
import sys
from itertools import count
from pathlib import Path

import numpy as np

from cases import OURS, case
from cases.estimators import SHAPE, data, few
from cases.sim import saved_network
from eigendecay import PMPClassifier
from eigendecay.cli.demo import DEMO_FILE
from eigendecay.experiments.result import RECORDED
from eigendecay.experiments.studies.ridge_dip import SCALES

FLOORS = Path(__file__).parents[1] / "floors.py"
FEW = "60 labels in " + SHAPE
SMALL, LARGE = (600, 48), (60_000, 512)


def python(*arguments):
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)


def command(arguments, floor, *floor_arguments, out=""):
    """Each run gets a new ``--out``, so that it has nothing to resume."""
    runs = count()

    def ours():
        target = [] if out is None else ["--out", f"out{next(runs)}/{out}"]
        python("-m", "eigendecay", *arguments, *target)

    def bare():
        figures = [path.suffix for path in Path("out0").glob("*.p[nd][gf]")]
        python(FLOORS, ",".join(figures), floor, *floor_arguments)

    return {OURS: ours, f"`{floor}`": bare}


def few_labels(*shape):
    X, y = data(*shape)
    np.save("X.npy", X)
    cells = "".join(f"{row},class {label}\n" for row, label in enumerate(y[:60]))
    Path("few.csv").write_text(f"row,label\n{cells}")
    return "X.npy", "--labels", "few.csv"


def images(rows):
    pixels = np.random.default_rng(0).integers(256, size=(rows, 32, 32, 3), dtype=np.uint8)
    np.savez("images.npz", x_train=pixels, y_train=np.arange(rows) % 10)
    return "images.npz"


@case("eigendecay --help", "floor", "", (), threads_help=False)
def usage():
    return command(["--help"], "imports", "typer", out=None)


@case("eigendecay demo", "floor", "4,000 x 384", (), threads_help=False)
def demo():
    return command(["demo"], "regressions", DEMO_FILE)


@case("eigendecay spectrum", "floor", SHAPE, SMALL, LARGE, (400, 8192))
def spectrum(*shape):
    np.save("X.npy", data(*shape)[0])
    return command(["spectrum", "X.npy"], "decomposition", "X.npy")


@case("eigendecay curves", "floor", SHAPE, SMALL, (6000, 448))
def curves(*shape):
    X, y = data(*shape)
    np.savez("rows.npz", X=X, y=y)
    return command(["curves", "rows.npz"], "regressions", "rows.npz")


@case("eigendecay fit", "floor", FEW, SMALL, LARGE)
def fit(*shape):
    return command(["fit", *few_labels(*shape)], "decomposition", "X.npy", out="model.npz")


@case("eigendecay forecast", "floor", FEW, SMALL, LARGE)
def forecast(*shape):
    return command(["forecast", *few_labels(*shape)], "decomposition", "X.npy")


@case("eigendecay predict", "floor", SHAPE, SMALL, (300_000, 256), threads_help=False)
def predict(*shape):
    X, y, pool = few(60, *shape)
    np.save("X.npy", pool)
    PMPClassifier().fit(X, y).save("model.npz")
    return command(["predict", "model.npz", "X.npy"], "predictions", "X.npy", out="classes.csv")


@case("eigendecay verify", "floor", "{}", ("prop-3.1",), ("all",), threads_help=False)
def verify(which):
    ids = [] if which == "all" else [which]
    return command(["verify", *ids], "imports", "numpy", "sympy", "hypothesis", out=None)


@case("eigendecay pretrain", "floor", "{:,} images, one epoch", (256,), (3072,))
def pretrain(rows):
    return command(["pretrain", images(rows), "--epochs", 1], "training", rows)


@case("eigendecay embed", "floor", "{:,} images", (256,), (12_000,))
def embed(rows):
    from eigendecay.experiments.config import Config
    from eigendecay.experiments.training.loop import pretrain

    pretrain(images(64), Config(epochs=1, batch_size=64), "run", progress=False)
    return command(["embed", images(rows), "--encoder", "run"], "inference", rows, out="X.npz")


@case("eigendecay regions", "floor", "a {} network", ("48x2",), ("160x4",), threads_help=False)
def regions(shape):
    return command(["regions", saved_network(shape)], "imports", "numba")


@case("eigendecay run", "floor", "ridge-dip at {} scale", ("smoke",), ("cpu",), threads_help=False)
def run(scale):
    config = SCALES[scale]
    shape = config.repeats, config.largest, config.white_modes + np.sum(config.cases)
    return command(["run", "ridge-dip", "--scale", scale], "draws", *shape)


@case("eigendecay figures", "floor", "{}", ("ridge-dip",), ("regions",), threads_help=False)
def figures(study):
    return command(["figures", RECORDED / f"{study}-cpu.json"], "imports", "numpy")
