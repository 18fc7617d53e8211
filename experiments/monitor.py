"""What is measured as a network trains: spectra, a linear probe and signs of collapse."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, one_hot

from eigendecay.estimators.spectrum.collapse import collapsed_to
from eigendecay.experiments.compact_values import digits
from eigendecay.experiments.data.images import Framing, Images
from eigendecay.experiments.data.sources import Data
from eigendecay.experiments.objectives.base import Objective
from eigendecay.experiments.runtime.hardware import autocast
from eigendecay.experiments.spectrum_monitor import SpectrumMonitor
from eigendecay.experiments.training.batches import ready
from eigendecay.experiments.training.inputs import by_labelling

COLLAPSES = {
    "point": "every image gets nearly the same projection",
    "line": "one direction holds most of the projections' variance",
}


class CollapseWarning(UserWarning):
    """Different images are getting nearly the same features."""


def ridge_probe(train: Tensor, labels: Tensor, test: Tensor) -> Tensor:
    """The class codes that ridge regression on standardised features predicts for ``test``.

    Generalised cross-validation on the training rows chooses the penalty.
    """
    n = len(train)
    X, Y = train.double(), one_hot(labels).double()
    mean, prior = X.mean(0), Y.mean(0)
    X, Y = X - mean, Y - prior
    covariance = X.T @ X / n
    deviation = covariance.diagonal().sqrt()
    scale = torch.where(deviation > 1e-7 * mean.abs(), 1 / deviation, 0)
    eigenvalues, axes = torch.linalg.eigh(covariance * scale * scale[:, None])
    axes = scale[:, None] * axes
    cross = axes.T @ (X.T @ Y) / n
    ridge = torch.logspace(-5, 2, 15, dtype=X.dtype, device=X.device)[:, None]
    gain = 1 / (eigenvalues + ridge)
    residual = Y.square().sum() / n - (gain * (2 - eigenvalues * gain)) @ cross.square().sum(1)
    # The factor keeps the criterion from interpolating when there are few rows for the features.
    freedom = (1 - 1.2 * (1 + gain @ eigenvalues) / n).clamp(min=1e-9)
    best = gain[(residual.clamp(min=1e-9) / freedom**2).argmin()]
    return ((test.double() - mean) @ (axes @ (best[:, None] * cross)) + prior).argmax(1)  # type: ignore[no-any-return]


def describe(features: Tensor) -> dict[str, Any]:
    """The covariance's spectrum, and the variance of the features once cut to unit length."""
    monitor = SpectrumMonitor(standardize=False, max_rows=max(len(features), 2), distributed=False)
    monitor.update(features)
    spectrum = monitor.spectrum()
    return {
        "nesum": float(spectrum.nesum),
        "beta": float(spectrum.beta) if np.isfinite(spectrum.beta) else None,
        "spread": normalize(features).var(0, correction=0).sum().item(),
        "eigenvalues": digits(spectrum.eigenvalues, 5),
    }


def collapse(record: dict[str, Any], images: int, needs_labels: bool) -> str | None:
    """How a network has collapsed, if it has."""
    projector = record["projector"]
    shape = collapsed_to(projector["spread"], projector["nesum"], images, needs_labels)
    return shape and COLLAPSES[shape]


class Monitor:
    """Measures a network on fixed images, without views.

    The probe is fitted on up to ``count`` labelled training images. It is scored, and the spectra
    are taken, on up to half as many test images. If there is no labelled test split, every fifth of
    the training images is kept from the probe to stand for one. Where that leaves room, unlabelled
    training images add to the spectra.
    """

    def __init__(self, data: Data, count: int, size: int, missing: list[str]) -> None:
        train, rest = by_labelling(data.train, missing)
        train = train.sample(count)
        test = None if data.test is None else by_labelling(data.test, missing)[0]
        self.fitted: Images | None = None
        if train.labels is None or len(train) < 10 or len(np.unique(train.labels)) < 2:
            scored, rest = data.train.sample(count // 2), rest.take(slice(0))
        elif test is None or len(test) < 2:
            held = np.arange(len(train)) % 5 == 4
            order = np.argsort(train.labels, kind="stable")
            self.fitted, scored = ready(train.take(order[~held]), size), train.take(order[held])
        else:
            self.fitted, scored = ready(train, size), test.sample(count // 2)
        self.scored = ready(scored, size)
        self.shown = [self.scored, ready(rest.sample(count // 2 - len(scored)), size)]
        self.framing = Framing(size)

    @torch.no_grad()
    def measure(self, model: Objective, device: torch.device, precision: str) -> dict[str, Any]:
        def encode(images: Images, precision: str) -> Tensor:
            with autocast(device, precision):
                batches = images.batches(self.framing, model.config.batch_size, device)
                return torch.cat([model.encoder(batch / 255).float() for batch in batches])

        # bfloat16 would put a floor under the spectrum.
        features = torch.cat([encode(images, "float32") for images in self.shown if len(images)])
        projections = model.projector(features)
        if not projections.isfinite().all():
            raise FloatingPointError
        record: dict[str, Any] = {"encoder": describe(features), "projector": describe(projections)}
        if self.fitted is not None:
            assert self.fitted.labels is not None
            classes, codes = np.unique(self.fitted.labels, return_inverse=True)
            fitted = encode(self.fitted, precision)
            guess = ridge_probe(
                fitted, torch.from_numpy(codes).to(device), features[: len(self.scored)]
            )
            record["accuracy"] = float(np.mean(classes[guess.cpu().numpy()] == self.scored.labels))
        return record
