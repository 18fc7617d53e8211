"""The evaluation schemes, each against a plain twin."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import top_k_accuracy_score
from torch import nn

from eigendecay import PMP, Spectrum
from eigendecay.experiments.data.gratings import gratings
from eigendecay.experiments.encoders.networks import build_encoder
from eigendecay.experiments.evaluation import logistic_baseline
from eigendecay.experiments.evaluation.descent import HEAD_STD, Rows, accuracy, shuffled
from eigendecay.experiments.evaluation.finetuning import finetune
from eigendecay.experiments.evaluation.probes import linear_probes, principal_rows, two_layers
from eigendecay.experiments.evaluation.settings import Recipe
from eigendecay.experiments.evaluation.splits import draw_labelled, folds, tuning_split
from eigendecay.experiments.result import Result
from eigendecay.experiments.studies._shared import schemes
from eigendecay.experiments.studies._shared.scales import TABLE_SETUPS
from eigendecay.experiments.study import Workspace
from eigendecay.experiments.sweeps.cache import Cache
from pictures import tiny_config

RECIPE = Recipe(epochs=6, batch_size=32)
SMOKE = TABLE_SETUPS["smoke"]


def blobs(n=90, d=16, classes=3, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(n) % classes
    mixing = rng.normal(size=(d, d)) / np.arange(1, d + 1)[:, None]
    return (rng.normal(size=(classes, d))[y] + rng.normal(size=(n, d))) @ mixing + 3, y


def plain_sgd(model, rows, decay):
    optimizer = torch.optim.SGD(model.parameters(), 0.1, momentum=0.9, weight_decay=decay)
    batches, steps = shuffled(rows, RECIPE, seed=5)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    for batch in batches:
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(batch.X), batch.y).backward()
        optimizer.step()
        schedule.step()
    return model(rows.X).detach().T


def layer(weight, bias):
    made = nn.Linear(*weight.shape[::-1])
    made.load_state_dict({"weight": weight, "bias": bias})
    return made


def test_probes_trained_together_equal_torchs_own_on_pmp_features():
    X, y = blobs()
    spectrum, settings = Spectrum.from_features(X), [(None, 1e-3), (0.0, 0.1), (2.0, 0.0)]
    rows = principal_rows(spectrum, X, y)
    together = linear_probes(rows, spectrum, settings, RECIPE, seed=5)(rows.X)
    start = HEAD_STD * torch.randn(3, 16, generator=torch.Generator().manual_seed(5))
    start = start @ torch.tensor(spectrum.eigenvectors.T, dtype=torch.float32)
    for scores, (beta, decay) in zip(together, settings, strict=True):
        Z = (X - X.mean(0)) / X.std(0) if beta is None else PMP(beta).fit_transform(X)
        plain = Rows(torch.tensor(Z, dtype=torch.float32), rows.y)
        assert_allclose(scores, plain_sgd(layer(start, torch.zeros(3)), plain, decay), atol=1e-4)


def test_the_linear_mlp_equals_two_of_torchs_layers():
    X, y = blobs()
    rows = principal_rows(Spectrum.from_features(X), X, y)
    generator = torch.Generator().manual_seed(5)
    first = torch.randn(17, 40, generator=generator) / math.sqrt(3 * 16)
    second = HEAD_STD * torch.randn(40, 3, generator=generator)
    model = nn.Sequential(layer(first[:-1].T, first[-1]), layer(second.T, torch.zeros(3)))
    found = two_layers(rows, 40, 0.01, RECIPE, seed=5)(rows.X)[0].detach()
    assert_allclose(found, plain_sgd(model, rows, 0.01), atol=1e-4)


def test_an_epoch_has_every_row_once():
    rows = Rows(torch.arange(70.0)[:, None], torch.arange(70))
    batches, steps = shuffled(rows, replace(RECIPE, epochs=2), seed=0)
    seen = [batch.y for batch in batches]
    assert len(seen) == steps == 6
    first, second = torch.cat(seen).view(2, 70).tolist()
    assert sorted(first) == sorted(second) == list(range(70))
    assert first != second


def test_accuracy_is_scikit_learns_and_a_broken_model_scores_nothing():
    rng = np.random.default_rng(0)
    scores, y = rng.normal(size=(2500, 9)), rng.integers(9, size=2500)
    rows = Rows(torch.tensor(scores), torch.tensor(y))
    found = accuracy(lambda X: torch.stack([X.T, X.T * np.nan, X.T * 0]), rows)
    assert_allclose(found[:, 0], [top_k_accuracy_score(y, scores, k=k) for k in (1, 5)])
    assert not found[:, 1:].any()


def test_draws_are_balanced_repeatable_and_different():
    y = np.random.default_rng(0).integers(7, size=500)
    rows = draw_labelled(y, 5, draw=0)
    assert_array_equal(np.bincount(y[rows]), [5] * 7)
    assert_array_equal(rows, draw_labelled(y, 5, draw=0))
    assert len(np.intersect1d(rows, draw_labelled(y, 5, draw=1))) < 10
    with pytest.raises(ValueError, match="100 labels per class are asked for"):
        draw_labelled(y, 100, draw=0)


@pytest.mark.parametrize(
    ("counts", "ratio", "larger"),
    [([3, 3, 3], 2, [2, 2, 2]), ([12, 13, 13], 4, [10, 10, 10]), ([2, 14, 14], 4, [1, 8, 8])],
)
def test_the_larger_side_of_a_tuning_split_has_equal_classes(counts, ratio, larger):
    y = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], counts))
    assert np.bincount(y[tuning_split(y, ratio, draw=0)]).tolist() == larger


def test_folds_hold_out_each_row_once_and_each_class_evenly():
    y = np.arange(30) % 3
    held = ~folds(y, 5, draw=0)
    assert (held.sum(0) == 1).all()
    assert all(np.bincount(y[fold]).tolist() == [2, 2, 2] for fold in held)


def test_the_tuned_probe_is_logistic_regression_at_any_scale(monkeypatch):
    X, y = blobs(n=60)
    weights, _ = logistic_baseline.logistic_baseline(X, y, 0)
    assert_allclose(
        1000 * logistic_baseline.logistic_baseline(1000 * X, y, 0)[0], weights, rtol=1e-5
    )
    monkeypatch.setattr(logistic_baseline, "RIDGES", np.array([0.1]))
    weights, intercepts = logistic_baseline.logistic_baseline(X, y, 0)
    peer = LogisticRegression(alpha=0.1 * X.var(0).sum(), tol=1e-8, max_iter=1000).fit(X, y)
    ours = torch.tensor(X @ weights.T + intercepts).softmax(1)
    assert_allclose(ours, peer.predict_proba(X), atol=0.03)


def test_the_tuned_probe_weakens_its_penalty_for_a_faint_signal():
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    X = np.column_stack([rng.normal(size=(400, 5)), 0.1 * y + 0.01 * rng.normal(size=400)])
    weights, intercepts = logistic_baseline.logistic_baseline(X[:100], y[:100], 0)
    assert np.mean((X[100:] @ weights.T + intercepts).argmax(1) == y[100:]) > 0.95


def test_the_tuned_probe_keeps_its_penalty_where_it_could_fit_noise():
    rng = np.random.default_rng(0)
    y = np.arange(300) % 2
    X = np.column_stack([2 * y + rng.normal(size=300), 0.05 * rng.normal(size=(300, 300))])
    weights, intercepts = logistic_baseline.logistic_baseline(X, y, 0)
    assert np.mean((X @ weights.T + intercepts).argmax(1) == y) < 0.95


def test_fine_tuning_trains_a_copy_of_the_encoder():
    torch.manual_seed(0)
    encoder = build_encoder(tiny_config(widths=(8, 16)), 8, [0.5] * 3, [0.2] * 3).eval()
    before = {name: tensor.clone() for name, tensor in encoder.state_dict().items()}
    train, test = gratings(None, "train"), gratings(None, "test")

    def top1(rate):
        setting = {"epochs": 15, "encoder_rate": rate, "head_rate": 0.02, "head_decay": 0.0}
        score = finetune(encoder, train, replace(SMOKE.grid, finetune_batch=60), 0, **setting)
        return np.mean(score(test).argmax(1).numpy() == test.labels)

    assert top1(0.2) > top1(0.0) + 0.1
    assert all(torch.equal(before[name], t) for name, t in encoder.state_dict().items())


@pytest.mark.parametrize("scheme", ["LP", "MLP", "PMP", "NFT"])
def test_tuning_sees_only_the_drawn_labels(scheme, tmp_path, monkeypatch):
    trial = schemes.Trial(scheme, SMOKE.nets[0], SMOKE.labels[1], SMOKE.grid, 0)
    cache, fit, seen = Cache(Workspace(tmp_path, tmp_path)), schemes.Trial.fit, []

    def watched(self, cache, fitted, settings):
        judge = fit(self, cache, fitted, settings)
        return lambda source, rows: seen.append((fitted, source, rows)) or judge(source, rows)

    monkeypatch.setattr(schemes.Trial, "fit", watched)
    schemes.score(cache, trial, (SMOKE.test,))
    *tuning, (refitted, scored, _) = seen
    assert tuning
    for fitted, source, rows in tuning:
        assert (source, len(fitted), len(rows)) == (SMOKE.labels[1].images, 48, 12)
        assert_array_equal(np.union1d(fitted, rows), refitted)
    assert scored == SMOKE.test


@pytest.mark.parametrize(("top1", "best"), [([1, 1, 1, 0, 0], 1), ([0, 0, 0, 0, 1], 4)])
def test_the_best_setting_wins_and_ties_go_to_their_middle(top1, best):
    class Canned:
        def measured(self, *_):
            return Result("", "", {}, {"top1": top1})

    trial = schemes.Trial("LP", None, None, replace(SMOKE.grid, decays=(0, 1, 2, 3, 4)), 0)
    assert schemes.choose(Canned(), trial)["decay"] == best
