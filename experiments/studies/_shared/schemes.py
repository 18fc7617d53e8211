"""The rows of the paper's tables: each scheme is tuned on the labels alone, refitted and scored."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import torch

from eigendecay.arrays import Array
from eigendecay.estimators.classifier.estimator import PMPClassifier
from eigendecay.experiments.data.images import Images
from eigendecay.experiments.evaluation.descent import Rows, Scorer, accuracy
from eigendecay.experiments.evaluation.finetuning import finetune
from eigendecay.experiments.evaluation.probes import linear_probes, principal_rows, two_layers
from eigendecay.experiments.evaluation.settings import Grid
from eigendecay.experiments.evaluation.splits import draw_labelled, tuning_split
from eigendecay.experiments.sweeps.cache import Cache
from eigendecay.experiments.sweeps.inputs import Labels, Net, Source

Setting = dict[str, Any]
# The accuracies (2, settings) of fitted models on some rows of a source, or on all of them.
Judge = Callable[[Source, Array | slice], Array]
ALL = slice(None)


@dataclass(frozen=True)
class Trial:
    """One scheme on one draw of the labels."""

    scheme: str
    net: Net
    labels: Labels
    grid: Grid
    draw: int

    def candidates(self) -> list[Setting]:
        grid = self.grid
        ranges: dict[str, dict[str, Any]] = {
            "LP": {"beta": [None], "decay": grid.decays},
            "MLP": {"decay": grid.decays},
            "PMP": {"beta": grid.betas, "decay": grid.decays},
            "NFT": {
                "epochs": grid.finetune_epochs,
                "encoder_rate": grid.encoder_rates,
                "head_rate": grid.head_rates,
                "head_decay": grid.head_decays,
            },
            "PMPClassifier": {},
        }
        names, values = ranges[self.scheme], ranges[self.scheme].values()
        return [dict(zip(names, choice, strict=True)) for choice in product(*values)]

    def rows(self, cache: Cache) -> Array:
        return draw_labelled(cache.labels(self.labels.images), self.labels.per_class, self.draw)

    def fit(self, cache: Cache, rows: Array, settings: list[Setting]) -> Judge:
        """Only the linear probes take several ``settings`` at once."""
        if self.scheme == "NFT":
            return self._finetuned(cache, rows, *settings)
        if self.scheme == "PMPClassifier":
            return self._classifier(cache, rows)
        spectrum = cache.spectrum(self.net, self.labels.pool)

        def coordinates(source: Source, rows: Array | slice) -> Rows:
            X, y = cache.features(self.net, source), cache.labels(source)
            return principal_rows(spectrum, X[rows], y[rows])

        train, grid = coordinates(self.labels.images, rows), self.grid
        score: Scorer
        if self.scheme == "MLP":
            score = two_layers(train, grid.hidden, settings[0]["decay"], grid.probe, self.draw)
        else:
            pairs = [(setting["beta"], setting["decay"]) for setting in settings]
            score = linear_probes(train, spectrum, pairs, grid.probe, self.draw)
        return lambda source, rows: accuracy(score, coordinates(source, rows))

    def _finetuned(self, cache: Cache, rows: Array, setting: Setting) -> Judge:
        def images(source: Source, rows: Array | slice) -> Images:
            return cache.images(source).take(rows)

        train = images(self.labels.images, rows)
        score = finetune(cache.encoder(self.net), train, self.grid, self.draw, **setting)
        return lambda source, rows: _of(score(images(source, rows)), cache.labels(source)[rows])

    def _classifier(self, cache: Cache, rows: Array) -> Judge:
        X, y = cache.features(self.net, self.labels.images), cache.labels(self.labels.images)
        # Crops of a labelled image would be its neighbours, and leak into the model's own folds.
        pool = cache.features(self.net, replace(self.labels.pool, copies=0))
        model = PMPClassifier().fit(X[rows], y[rows], X_unlabeled=pool)
        return lambda source, rows: _of(
            model.decision_function(cache.features(self.net, source)[rows]),
            cache.labels(source)[rows],
        )


def _of(scores: Any, labels: Array) -> Array:
    rows = Rows(torch.as_tensor(scores).cpu(), torch.from_numpy(labels))
    return accuracy(lambda block: block.T[None], rows)


def validate(cache: Cache, trial: Trial, settings: list[Setting]) -> dict[str, Any]:
    """Each setting's top-1 accuracy on the smaller side of the tuning split."""
    rows, source = trial.rows(cache), trial.labels.images
    larger = tuning_split(cache.labels(source)[rows], trial.labels.ratio, trial.draw)
    judge = trial.fit(cache, rows[larger], settings)
    return {"top1": judge(source, rows[~larger])[0].tolist()}


def choose(cache: Cache, trial: Trial) -> Setting:
    """The best setting. Few labels leave many ties: of those, the one nearest their middle."""
    settings = trial.candidates()
    if len(settings) == 1:
        return settings[0]
    groups = [settings] if trial.scheme in ("LP", "PMP") else [[each] for each in settings]
    top1 = np.concatenate([cache.measured(validate, trial, group).data["top1"] for group in groups])
    shape = [len({setting[name] for setting in settings}) for name in settings[0]]
    tied = np.argwhere(top1.reshape(shape) == top1.max())
    middle = tied[np.square(tied - tied.mean(axis=0)).sum(axis=1).argmin()]
    return settings[int(np.ravel_multi_index(middle, shape))]


def score(cache: Cache, trial: Trial, tests: tuple[Source, ...]) -> dict[str, Any]:
    """The best setting's accuracy in percent on each test set, once refitted to all the labels."""
    setting = choose(cache, trial)
    judge = trial.fit(cache, trial.rows(cache), [setting])
    top1, top5 = (100 * np.hstack([judge(test, ALL) for test in tests])).round(2).tolist()
    return {"top1": top1, "top5": top5, "chosen": setting}
