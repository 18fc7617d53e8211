"""What the figures of the image studies share: names, captions, spectra and intervals."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from eigendecay.arrays import FloatArray
from eigendecay.experiments.result import Result

_DATA = {
    "cifar10": "CIFAR-10",
    "cifar100": "CIFAR-100",
    "fashion-mnist": "Fashion-MNIST",
    "flowers102": "Flowers",
    "gratings": "synthetic gratings",
    "imagenet": "ImageNet",
    "imagenetv2": "ImageNetV2",
    "mnist": "MNIST",
    "stanford-cars": "Cars",
    "stl10": "STL-10",
}
ENCODERS = {
    "small": "small convolutional net",
    "whitened": "four-layer convolutional net",
    "resnet18": "ResNet-18",
}


def data_name(source: dict[str, Any]) -> str:
    return _DATA.get(name := source["name"], name)


def labels_name(name: str) -> str:
    """The name under which a result stores a set of labels, as a figure shows it."""
    return name.replace(" a class", " per class")


def trained(net: dict[str, Any]) -> str:
    config = net["config"]
    encoder = ENCODERS.get(config["encoder"], config["encoder"])
    pixels = f" at {config['size']} pixels" if config["size"] else ""
    epochs = "1 epoch" if config["epochs"] == 1 else f"{config['epochs']} epochs"
    return f"{encoder}, {epochs} of {data_name(net['images'])}{pixels}"


def encoders(nets: list[dict[str, Any]]) -> str:
    """What a list of trained or downloaded encoders is made of."""
    # Each has a line, except that downloaded ones share theirs.
    lines = [trained(net) for net in nets if "config" in net]
    lines.append("; ".join(net["name"] for net in nets if "config" not in net))
    return "\n".join(filter(None, dict.fromkeys(lines)))


def caption(result: Result, title: str, detail: str) -> str:
    """Two lines: what is shown, then on what, at which scale, and whether any run is missing."""
    failed = len(result.data.get("failed", ()))
    missing = f"; failed runs left out: {failed}" if failed else ""
    return f"{title}\n{detail}; {result.scale} scale{missing}"


def runs(result: Result, **tags: Any) -> list[dict[str, Any]]:
    return [run for run in result.data["runs"] if all(run.get(k) == v for k, v in tags.items())]


def distinct(found: list[dict[str, Any]], key: str) -> list[Any]:
    return list(dict.fromkeys(run[key] for run in found))


def interval(samples: ArrayLike) -> tuple[FloatArray, FloatArray]:
    """The mean along the first axis, and half its 95% interval (Student's t). NaN if alone.

    >>> [round(float(value), 2) for value in interval([1.0, 2.0, 3.0])]
    [2.0, 2.48]
    """
    values = np.asarray(samples, dtype=np.float64)
    n, mean = len(values), values.mean(axis=0)
    if n == 1:
        return mean, np.full_like(mean, np.nan)
    return mean, stdtrit(n - 1, 0.975) * values.std(axis=0, ddof=1) / np.sqrt(n)


def spectrum(ax: Axes, outline: dict[str, Any], **style: Any) -> None:
    """An ``outline`` over its largest value, on log axes."""
    ax.loglog(outline["ranks"], np.divide(outline["values"], outline["values"][0]), **style)
    ax.set(xlabel="rank $i$", ylabel=r"$\lambda_i / \lambda_1$")
    ax.minorticks_off()
