"""The spectrum of the features that pass through a training loop."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from eigendecay.arrays import Array
from eigendecay.estimators.spectrum.covariance import Spectrum
from eigendecay.experiments.feature_batches import checked, without_autocast
from eigendecay.experiments.runtime.distributed import rank, world_size
from eigendecay.experiments.runtime.hardware import send
from eigendecay.theory.checks import whole

MOST_VALUES = 2**25


class SpectrumMonitor:
    """Collects batches of features (rows, dim) on their device, and gives their spectrum.

    ``update`` only copies the batch, so it never waits for the device and adds no rounding.
    Beyond ``max_rows``, a uniform random sample of that many rows is kept. The default is as many
    as hold 2^25 values: 65,536 rows of 512 features.

    In a ``torch.distributed`` group, ``spectrum`` and ``compute`` cover the rows of all processes,
    and every process must call them. With ``distributed=False`` they cover this process alone.
    ``standardize`` and ``supervised`` are those of ``Spectrum``.

    >>> monitor = SpectrumMonitor()
    >>> for batch in torch.randn(10, 50, 8):
    ...     monitor.update(batch)
    >>> measures = monitor.compute("train/")
    >>> measures["train/rank"], measures["train/collapsed"]
    (8.0, 0.0)
    """

    def __init__(
        self,
        standardize: bool = True,
        *,
        max_rows: int | None = None,
        distributed: bool = True,
        supervised: bool = False,
    ) -> None:
        self.standardize, self.distributed, self.supervised = standardize, distributed, supervised
        self.max_rows = None if max_rows is None else whole("max_rows", max_rows, 2)
        self.reset()

    def reset(self) -> None:
        """Forget all rows, as at the start of an epoch."""
        self._batches: list[Tensor] = []
        self._held = self._seen = 0
        # Each row draws a random ticket, and the rows with the lowest ones are the sample.
        self._tickets: Array = np.empty(0)

    def update(self, features: Tensor) -> None:
        """Add a batch. No gradient or graph is kept."""
        n, d = checked(features, self._batches[0].shape[1] if self._batches else 0).shape
        self._batches.append(features.detach().clone())
        self._held, self._seen = self._held + n, self._seen + n
        if self._held > 1.5 * self._limit(d):
            self._thin()

    def spectrum(self) -> Spectrum:
        """The spectrum of the rows since the last ``reset``, with any outliers kept in."""
        shares = []
        if self._seen:
            rows = self._thin().cpu()
            wide = rows.float() if rows.dtype == torch.bfloat16 else rows
            shares = [(wide.numpy(), self._tickets)]
        if self.distributed and world_size() > 1:
            everyone: list[Any] = [None] * world_size()
            torch.distributed.all_gather_object(everyone, shares)
            shares = [share for theirs in everyone for share in theirs]
        if not shares:
            raise ValueError("the monitor has no rows: call update(features) first")
        X, tickets = map(np.concatenate, zip(*shares, strict=True))
        X = X[_lowest(tickets, self._limit(X.shape[1]))]
        if not np.isfinite(X).all():
            raise ValueError("the features are not all finite: has training diverged?")
        spectrum = Spectrum.from_features(X, self.standardize, keep_outliers=True)
        spectrum.supervised = self.supervised
        return spectrum

    def compute(self, prefix: str = "") -> dict[str, float]:
        """``beta``, ``nesum``, ``rankme``, ``rank`` and ``collapsed`` (0 or 1), for a logger."""
        spectrum = self.spectrum()
        names = "beta", "nesum", "rankme", "rank", "collapsed"
        return {prefix + name: float(getattr(spectrum, name)) for name in names}

    def _limit(self, width: int) -> int:
        return self.max_rows or max(MOST_VALUES // width, 2)

    def _thin(self) -> Tensor:
        """Join the batches and cut them down to the sample. The host chooses it, unseen."""
        with without_autocast(self._batches[0]):
            rows = torch.cat(self._batches)
        rng = np.random.default_rng([rank(), self._seen])
        tickets = np.append(self._tickets, rng.random(len(rows) - len(self._tickets)))
        kept = _lowest(tickets, self._limit(rows.shape[1]))
        self._batches = [rows]
        if len(kept) < len(rows):
            self._batches = [rows[send(torch.from_numpy(kept), rows.device)]]
        self._tickets, self._held = tickets[kept], len(kept)
        return self._batches[0]


def _lowest(tickets: Array, count: int) -> Array:
    """The places of the ``count`` lowest tickets, in order."""
    if len(tickets) <= count:
        return np.arange(len(tickets))
    return np.sort(np.argpartition(tickets, count)[:count])
