"""Test accuracy at each of PMP's exponents, under the paper's probe and under a tuned one."""

from collections.abc import Sequence

import numpy as np

from eigendecay.experiments.evaluation.descent import accuracy
from eigendecay.experiments.evaluation.logistic_baseline import logistic_baseline
from eigendecay.experiments.evaluation.probes import gains, linear_probes, principal_rows
from eigendecay.experiments.evaluation.settings import Recipe
from eigendecay.experiments.evaluation.splits import draw_labelled
from eigendecay.experiments.sweeps.cache import Cache
from eigendecay.experiments.sweeps.inputs import Net, Source


class Probing:
    """PMP is fitted to ``pool``, which also has the labels unless ``labelled`` is given.

    An exponent of None is the plain probe. Accuracies are top-1, in percent.
    """

    def __init__(
        self, cache: Cache, net: Net, pool: Source, test: Source, labelled: Source | None = None
    ) -> None:
        self.spectrum = cache.spectrum(net, pool)
        self.labels = cache.labels(labelled or pool)
        self.train, self.test = (
            principal_rows(self.spectrum, cache.features(net, source), cache.labels(source))
            for source in (labelled or pool, test)
        )

    def fixed(
        self,
        settings: Sequence[tuple[float | None, float]],
        recipe: Recipe,
        per_class: int | None = None,
        draw: int = 0,
    ) -> list[float]:
        """The paper's SGD probe, at each (exponent, weight decay)."""
        rows = self.train[draw_labelled(self.labels, per_class, draw)] if per_class else self.train
        score = linear_probes(rows, self.spectrum, settings, recipe, draw)
        return [round(100 * top1, 2) for top1 in accuracy(score, self.test)[0].tolist()]

    def tuned(
        self, betas: Sequence[float | None], per_class: int | None = None, draw: int = 0
    ) -> list[float]:
        """The `logistic_baseline`, with its penalty chosen afresh at each exponent."""
        rows = draw_labelled(self.labels, per_class, draw)
        X, X_test, y_test = (
            t.cpu().numpy() for t in (self.train.X[rows], self.test.X, self.test.y)
        )
        found = []
        for beta in betas:
            factors = gains(self.spectrum, beta).astype(np.float32)
            weights, intercepts = logistic_baseline(X * factors, self.labels[rows], draw)
            scores = X_test @ (weights * factors).T.astype(np.float32) + intercepts
            found.append(round(100 * float(np.mean(scores.argmax(axis=1) == y_test)), 2))
        return found
