"""The least that a command's job takes: its imports, its arithmetic and as many blank figures.

python benchmarks/floors.py .png,.pdf FUNCTION ARGUMENT...
"""

import sys
from importlib import import_module


def imports(*modules):
    for module in modules:
        import_module(module)


def decomposition(path):
    """The smaller Gram matrix in float64, and its eigenvectors."""
    import numpy as np

    X = np.load(path, mmap_mode="r")
    tall = X if len(X) > X.shape[1] else X.T
    blocks = (tall[start : start + 4096].astype(float) for start in range(0, len(tall), 4096))
    np.linalg.eigh(sum(block.T @ block for block in blocks))


def regressions(path):
    """For 4 folds of 4 sets of features: a decomposition, and 8 fits at the largest size only."""
    import numpy as np

    X = np.load(path)["X"].astype(float)
    half, ridge = X[: len(X) // 2], np.eye(X.shape[1])
    for _ in range(16):
        for _ in range(8):
            np.linalg.cholesky(gram := half.T @ half + ridge)
        np.linalg.eigh(gram)


def predictions(path):
    """Twelve scores a row, and a line of CSV with the best."""
    import numpy as np

    X = np.load(path, mmap_mode="r")
    scores = X @ X[:12].T
    with open("bare.csv", "w") as file:  # noqa: PTH123
        pairs = zip(scores.argmax(axis=1).tolist(), scores.max(axis=1).tolist(), strict=True)
        file.writelines(f"{row},{best},{top:.6g}\n" for row, (best, top) in enumerate(pairs))


def draws(repeats, rows, modes):
    """The Gaussian features of a simulation."""
    import numpy as np

    rng = np.random.default_rng(0)
    for _ in range(int(repeats)):
        rng.standard_normal((int(rows), int(modes)))


def _network(batch):
    import torch

    from eigendecay.experiments.encoders.networks import SMALL_WIDTHS, small

    network = small(3, 32, SMALL_WIDTHS).to(memory_format=torch.channels_last)
    return network, torch.rand(batch, 3, 32, 32).to(memory_format=torch.channels_last)


def inference(images):
    """The encoder on batches that are ready."""
    network, batch = _network(128)
    network.eval().requires_grad_(False)
    for _ in range(-(-int(images) // len(batch))):
        network(batch)


def training(images):
    """The encoder alone learns from two ready views of each image, in the default precision."""
    import torch

    from eigendecay.experiments.runtime.hardware import autocast, pick_precision

    (network, views), cpu = _network(256), torch.device("cpu")
    optimizer = torch.optim.AdamW(network.parameters(), fused=True)
    for _ in range(2 * int(images) // len(views)):
        with autocast(cpu, pick_precision("auto", cpu)):
            features = network(views)
        features.sum().backward()
        optimizer.step()


def blank(suffix):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8.4, 3.7), dpi=150)
    figure.subplots()
    figure.savefig(f"blank{suffix}")


if __name__ == "__main__":
    suffixes, function, *arguments = sys.argv[1:]
    globals()[function](*arguments)
    for suffix in filter(None, suffixes.split(",")):
        blank(suffix)
