"""Measuring, a few times in a run, how far whole images are from the exponent asked for.

The power-law penalty sees only random views, whose spectrum differs, and the objective pulls
against it. So its aim needs correcting.
"""

from functools import lru_cache

import numpy as np
import torch

from eigendecay.estimators.spectrum.covariance import Spectrum
from eigendecay.experiments.data.images import Images
from eigendecay.experiments.objectives.base import Objective
from eigendecay.experiments.runtime.distributed import rank, world_size
from eigendecay.experiments.spectrum_monitor import SpectrumMonitor
from eigendecay.experiments.training.batches import ready
from eigendecay.theory.spectrum import power_law

IMAGES = 1024
# A run is cut into parts, with a correction after each but the last.
FEWEST_PARTS, MOST_PARTS = 5, 20
# The encoder needs some steps to follow. Many training images per measured one keep it cheap.
_LEAST_STEPS, _TRAINED_PER_MEASURED = 20, 15


class Calibration:
    def __init__(self, images: Images, size: int, batch_size: int, steps: int) -> None:
        sample = images.sample(IMAGES)
        self.count, self.batch_size, self.steps = len(sample), batch_size, steps
        self.images = ready(sample.take(slice(rank(), None, world_size())), size)
        parts = steps * batch_size // (_TRAINED_PER_MEASURED * self.count)
        self.every = max(-(-steps // min(max(parts, FEWEST_PARTS), MOST_PARTS)), _LEAST_STEPS)

    def is_due(self, step: int) -> bool:
        return step % self.every == 0 and step < self.steps

    @torch.no_grad()
    def excess(self, model: Objective, beta: float) -> float:
        """The exponent less ``beta``, or 0 if the features have none to speak of."""
        monitor = SpectrumMonitor(max_rows=IMAGES)
        encoder = model.eval().encoder
        for batch in self.images.batches(encoder.framing, self.batch_size, encoder.mean.device):
            monitor.update(encoder(batch / 255))
        model.train()
        spectrum = monitor.spectrum()
        if not np.isfinite(spectrum.beta):
            return 0.0
        return spectrum.beta - _sample_exponent(
            beta, self.count, np.count_nonzero(spectrum.scaling)
        )


@lru_cache(4)
def _sample_exponent(beta: float, rows: int, width: int) -> float:
    """The exponent that so few rows show, if their population follows the power law exactly."""
    X = np.random.default_rng(0).normal(size=(rows, width)) * power_law(width, beta) ** 0.5
    return Spectrum.from_features(X, standardize=False, keep_outliers=True).beta
