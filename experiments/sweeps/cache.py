"""What studies share: images, trained encoders, features and finished measurements."""

import json
import sys
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from eigendecay.arrays import Array
from eigendecay.estimators.spectrum.covariance import Spectrum
from eigendecay.experiments.data.images import Images
from eigendecay.experiments.data.shifts import shifted
from eigendecay.experiments.data.sources import Data, load_data, load_images
from eigendecay.experiments.embedding import embed, features
from eigendecay.experiments.encoders.networks import Encoder
from eigendecay.experiments.pretrained.loading import load_encoder
from eigendecay.experiments.result import Result
from eigendecay.experiments.runs import Run
from eigendecay.experiments.study import Workspace
from eigendecay.experiments.sweeps.inputs import Downloaded, Net, Source, Trained
from eigendecay.experiments.sweeps.keys import digest, key_fields, run_key
from eigendecay.experiments.training import pretrain

Measurement = Callable[..., dict[str, Any]]


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Be the only process that makes ``path``, and say so if that means waiting."""
    lock = FileLock(path.with_name(f".{path.name}.lock"))
    try:
        held = lock.acquire(timeout=0)
    except Timeout:
        print(f"waiting for another process to finish {path}", file=sys.stderr)
        held = lock.acquire()
    with held:
        yield


class Cache:
    """Makes each encoder, feature file and measurement on first use, and keeps it for later.

    They lie in ``encoders/``, ``features/`` and ``measured/`` under the workspace's ``runs``. A
    process that asks for one that another is making waits for it. A measurement's file is named
    after its function, that function's module and its arguments' fields, so renaming any of those
    orphans users' files. tests/experiments/test_cache.py pins the names.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.root, self.folder = workspace.data, Path(workspace.runs)
        this = weakref.proxy(self)  # A cycle would keep gigabytes of features after the sweep.
        self._split = lru_cache(lambda name, split: load_images(name, split, this.root))
        self._fingerprint = lru_cache(lambda name, split: this._split(name, split).fingerprint())
        self.data: Callable[[str], Data] = lru_cache(2)(lambda name: load_data(name, this.root))
        self.features = lru_cache(6)(lambda net, source: this._features(net, source))
        self.spectrum = lru_cache(2)(
            lambda *which: Spectrum.from_features(this.features(*which), keep_outliers=True)
        )

    def images(self, source: Source) -> Images:
        images: Images = self._split(source.name, source.split).sample(source.limit)
        return shifted(images, source.shift) if source.shift else images

    def labels(self, source: Source) -> Array:
        whole: Images = self._split(source.name, source.split)
        if whole.labels is None or whole.labels.dtype.kind not in "iu" or whole.labels.min() < 0:
            raise ValueError(f"the {source.split} split of {source.name} needs labels 0, 1, 2, ...")
        return whole.labels[whole.sample_rows(source.limit)].astype(np.int64)

    def run(self, net: Trained) -> Run:
        """The finished run, which is trained or resumed if need be."""
        config, name = net.config, net.images.name
        stem = f"{Path(name).name}-{config.method}-{config.seed}-{digest(run_key(config), 8)}"
        folder = self.folder / "encoders" / stem
        with _locked(folder):
            return pretrain(self.data(name), config, folder)

    def encoder(self, net: Net) -> Encoder:
        if isinstance(net, Downloaded):
            return load_encoder(net.name, net.size)
        return self.run(net).encoder()

    def _features(self, net: Net, source: Source) -> Array:
        """Only a downloaded encoder's features cost enough to be worth their disk."""
        images, encoder = self.images(source), self.encoder(net)
        if isinstance(net, Trained):
            return features(images, encoder, copies=source.copies)
        stem = f"{Path(net.name).name}-{source.name}-{source.split}"
        path = self.folder / "features" / f"{stem}-{digest(repr((net, source)), 8)}.npz"
        with nullcontext() if path.exists() else _locked(path):
            embed(images, encoder, path, copies=source.copies, overwrite=True)
        with np.load(path) as file:
            return np.asarray(file["X"])

    def _describe(self, arguments: tuple[Any, ...]) -> str:
        """JSON that tells these arguments, and the images that they name, from any others."""

        def plain(argument: Any) -> dict[str, Any]:
            fields = key_fields(argument)
            if isinstance(argument, Source):
                fields["fingerprint"] = self._fingerprint(argument.name, argument.split)
            return fields

        return json.dumps(arguments, default=plain)

    def path(self, measure: Measurement, *arguments: Any) -> Path:
        """Where the result of ``measure(cache, *arguments)`` is kept."""
        name = f"{measure.__module__.rpartition('.')[2]}.{measure.__name__}"
        return self.folder / "measured" / f"{name}-{digest(self._describe(arguments), 16)}.json"

    def measured(self, measure: Measurement, *arguments: Any) -> Result:
        """``measure(cache, *arguments)``, from its file if that is there and whole."""
        path = self.path(measure, *arguments)
        with _locked(path):
            with suppress(FileNotFoundError, ValueError):
                return Result.load(path)
            config = {"arguments": json.loads(self._describe(arguments))}
            Result(measure.__name__, "", config, measure(self, *arguments)).save(path)
        return Result.load(path)
