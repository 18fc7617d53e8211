import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import nn

from eigendecay.experiments import runs
from eigendecay.experiments.data.arrays import from_arrays
from eigendecay.experiments.data.sources import Data, load_data
from eigendecay.experiments.monitor import CollapseWarning, ridge_probe
from eigendecay.experiments.objectives import methods
from eigendecay.experiments.runs import CHECKPOINT, Run
from eigendecay.experiments.runtime.locks import exclusive
from eigendecay.experiments.training import batches, calibration, pretrain
from eigendecay.experiments.training.learner import Learner
from eigendecay.experiments.training.loop import DivergedError
from pictures import FAST, class_folder, digits, stripes, tiny_config, tiny_data

pytestmark = pytest.mark.filterwarnings("ignore::eigendecay.experiments.monitor.CollapseWarning")
SAMPLES = Path(__file__).parents[1] / "data"


class Killed(Exception):
    pass


def before_step(patch, number, action):
    """Call ``action(learner)`` before the ``number``-th step from now."""
    step, calls = Learner.step, iter(range(1, 10**6))

    def interrupted(learner, batch, lr):
        if next(calls) == number:
            action(learner)
        return step(learner, batch, lr)

    patch.setattr(Learner, "step", interrupted)


def kill(*_):
    raise Killed


def assert_same(a, b):
    torch.testing.assert_close(a.tensors(), b.tensors(), rtol=0, atol=0)
    assert [r | {"seconds": 0} for r in a.history] == [r | {"seconds": 0} for r in b.history]


@pytest.mark.parametrize("method", methods())
def test_every_method_learns_digits(method, tmp_path):
    settings = {"widths": (16, 32, 16), "projector_width": 64, "queue": 256, "batch_size": 64}
    config = tiny_config(method=method, epochs=8, lr=0.01, monitor_every=8, **settings)
    history = pretrain(digits(), config, tmp_path).history
    assert history[-1]["loss"] < history[2]["loss"]
    assert history[-1]["accuracy"] > history[0]["accuracy"] + 0.03


@pytest.mark.parametrize(
    ("changes", "step"),
    [
        ({"method": "moco", "optimizer": "sgd"}, 7),
        ({"method": "byol", "precision": "bfloat16"}, 7),
        ({"method": "barlow"}, 5),
        ({"method": "moco", "beta": 1}, 8),
        ({"method": "supervised", "beta": 1}, 1),
        pytest.param({"method": "byol", **FAST}, 5, id="fast"),
        ({"method": "supcon", "encoder": "mlp"}, 1),
    ],
    ids=str,
)
def test_a_killed_run_resumes_to_the_same_bits(changes, step, tmp_path, monkeypatch):
    monkeypatch.setattr(calibration, "_LEAST_STEPS", 3)
    config = tiny_config(epochs=4, checkpoint_seconds=0, **changes)

    def note_weight(epoch, encoder):
        return {"weight": next(encoder.parameters()).sum().item()}

    whole = pretrain(tiny_data(), config, tmp_path / "whole", callback=note_weight)
    with monkeypatch.context() as patch, pytest.raises(Killed):
        before_step(patch, step, kill)
        pretrain(tiny_data(), config, tmp_path / "cut", callback=note_weight)
    assert Run.load(tmp_path / "cut").step == step - 1
    assert_same(pretrain(tiny_data(), config, tmp_path / "cut", callback=note_weight), whole)


@pytest.mark.parametrize("changes", [{}, FAST], ids=["default", "fast"])
def test_a_streamed_folder_trains_and_resumes(changes, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(batches, "DEVICE_BYTES", 0)
    folder = class_folder(tmp_path / "images", size=20)
    config = tiny_config(size=8, batch_size=8, checkpoint_seconds=0, **changes)
    assert batches.ready(load_data(folder).train, 8).folder
    whole = pretrain(folder, config, tmp_path / "whole")
    with monkeypatch.context() as patch, pytest.raises(Killed):
        before_step(patch, 5, kill)
        pretrain(folder, config, tmp_path / "cut")
    (cut_short := tmp_path / "cut/.123.checkpoint.safetensors").touch()
    assert_same(pretrain(folder, config, tmp_path / "cut"), whole)
    assert "resuming at step 4 of 6" in capsys.readouterr().err
    assert not cut_short.exists()
    assert "accuracy" in whole.history[-1]


@pytest.mark.parametrize("streamed", [False, True])
def test_an_epoch_shows_each_image_once_with_its_label(streamed, tmp_path):
    images = load_data(class_folder(tmp_path)).train
    stored = images.framed(8)
    config = tiny_config(batch_size=8, views="none")
    source = batches.Batches(images if streamed else stored, config, 8, 2, torch.device("cpu"))
    row_of = {image.tobytes(): row for row, image in enumerate(stored.items)}
    shown = []
    for pixels, _, labels in source.over(range(6)):
        rows = [row_of[image.permute(1, 2, 0).numpy().tobytes()] for image in pixels[1]]
        assert np.unique(images.labels)[labels].tolist() == images.labels[rows].tolist()
        shown += rows
    assert sorted(shown[:24]) == sorted(shown[24:]) == list(range(24))
    assert shown[:24] != shown[24:]


def test_a_crash_while_saving_keeps_the_earlier_checkpoint(tmp_path, monkeypatch):
    def write_half(path, content):
        path.write_text("half")
        raise Killed

    before_step(monkeypatch, 3, lambda _: monkeypatch.setattr(Path, "write_bytes", write_half))
    with pytest.raises(Killed):
        pretrain(tiny_data(), tiny_config(checkpoint_seconds=0), tmp_path)
    assert Run.load(tmp_path).step == 2


@pytest.mark.parametrize(("poisoned", "what"), [("weight", "loss is"), ("gradient", "weights are")])
def test_a_nan_stops_the_run_and_keeps_the_last_good_checkpoint(
    poisoned, what, tmp_path, monkeypatch
):
    def poison(learner):
        weight = learner.model.projector[0].weight
        if poisoned == "weight":
            weight.data.fill_(torch.nan)
        else:
            weight.register_hook(lambda gradient: gradient * torch.nan)

    before_step(monkeypatch, 5, poison)
    with pytest.raises(DivergedError, match=f"{what} not finite at step 5 of 6.*step 4 is kept"):
        pretrain(tiny_data(), tiny_config(checkpoint_seconds=0), tmp_path)
    run = Run.load(tmp_path)
    assert run.step == 4
    assert all(tensor.isfinite().all() for tensor in run.tensors().values())


def test_a_constant_encoder_under_simsiam_is_reported(tmp_path):
    def make_constant(epoch, encoder):
        for weight in encoder.parameters():
            weight.detach().zero_()

    with pytest.warns(
        CollapseWarning, match="collapse at epoch 1: every image gets nearly the same"
    ):
        run = pretrain(
            tiny_data(), tiny_config(method="simsiam", epochs=1), tmp_path, callback=make_constant
        )
    assert run.history[-1]["collapsed"]


@pytest.mark.parametrize("stop_gradient", [True, False])
def test_simsiam_collapses_only_without_its_stop_gradient(stop_gradient, tmp_path):
    settings = {"encoder": "mlp", "widths": (64, 64), "projector_width": 64, "batch_size": 64}
    settings |= {"epochs": 8, "monitor_every": 8, "optimizer": "sgd", "lr": 0.3}
    config = tiny_config(method="simsiam", stop_gradient=stop_gradient, **settings)
    assert ("collapsed" in pretrain(digits(), config, tmp_path).history[-1]) != stop_gradient


def test_an_existing_run_is_returned_or_refused_but_never_changed(tmp_path, monkeypatch):
    first = pretrain(tiny_data(), tiny_config(), tmp_path)
    stored = (tmp_path / CHECKPOINT).read_bytes()
    monkeypatch.setattr(Learner, "step", kill)
    assert pretrain(tiny_data(), tiny_config(checkpoint_seconds=5), tmp_path) == first
    with pytest.raises(ValueError, match=r"holds a run with rho 0\.01, not 0\.5"):
        pretrain(tiny_data(), tiny_config(rho=0.5), tmp_path)
    with pytest.raises(ValueError, match="holds a run with other images"):
        pretrain(Data(tiny_data().test), tiny_config(), tmp_path)
    with (
        exclusive(tmp_path / ".lock", tmp_path),
        pytest.raises(ValueError, match="another process"),
    ):
        pretrain(tiny_data(), tiny_config(), tmp_path)
    assert (tmp_path / CHECKPOINT).read_bytes() == stored


def test_measuring_changes_nothing_and_the_seed_decides_all(tmp_path):
    state = torch.get_rng_state()
    often, seldom, reseeded = (
        pretrain(tiny_data(), tiny_config(epochs=3, **changes), tmp_path / str(index)).tensors()
        for index, changes in enumerate([{"monitor_every": 1}, {"monitor_every": 9}, {"seed": 1}])
    )
    torch.testing.assert_close(often, seldom, rtol=0, atol=0)
    assert not torch.equal(often["losses"], reseeded["losses"])
    assert torch.equal(state, torch.get_rng_state())


def test_the_history_describes_the_saved_encoder(tmp_path):
    data, seen = tiny_data(), []
    config = tiny_config(encoder="mlp", limit=32)
    run = pretrain(data, config, tmp_path, callback=lambda k, net: seen.append((k, net.training)))
    assert seen == [(0, False), (1, False), (2, False)]
    assert run.step == 4
    encoder = run.encoder()
    assert [type(m) for m in encoder.network] == [nn.Flatten] + [
        nn.Linear,
        nn.BatchNorm1d,
        nn.ReLU,
    ] * 3
    X = encoder(torch.from_numpy(data.test.items).permute(0, 3, 1, 2) / 255).detach().numpy()
    eigenvalues = np.linalg.eigvalsh(np.cov(X.T, bias=True))[::-1]
    recorded = run.history[-1]["encoder"]
    np.testing.assert_allclose(recorded["eigenvalues"], eigenvalues, rtol=1e-3, atol=1e-7)
    assert recorded["nesum"] == pytest.approx(eigenvalues.sum() / eigenvalues[0], rel=1e-4)
    assert json.loads((tmp_path / "run.json").read_text())["history"] == run.history


def test_after_one_step_batch_norm_holds_that_batchs_statistics(tmp_path):
    data = tiny_data(16)
    run = pretrain(data, tiny_config(encoder="mlp", epochs=1, lr=1e-9, views="none"), tmp_path)
    encoder = run.encoder()
    hidden = encoder.network[:2](
        encoder.normalize(torch.tensor(data.train.items).permute(0, 3, 1, 2) / 255)
    )
    torch.testing.assert_close(encoder.network[2].running_mean, hidden.mean(0))
    torch.testing.assert_close(encoder.network[2].running_var, hidden.var(0))
    assert "collapsed" not in run.history[-1]


def test_unlabelled_images_train_without_a_probe(tmp_path):
    X, y = stripes(10)
    run = pretrain(Data(from_arrays(X[..., 0])), tiny_config(), tmp_path / "grey")
    assert (run.step, "accuracy" in run.history[-1]) == (2, False)
    with pytest.raises(ValueError, match="supcon needs images labelled"):
        pretrain(Data(from_arrays(X)), tiny_config(method="supcon"), tmp_path / "none")
    data = Data(from_arrays(X, y), unlabeled=from_arrays(stripes(22)[0]))
    for method, count in (("barlow", 32), ("triplet", 10)):
        assert (
            pretrain(data, tiny_config(method=method), tmp_path / method).inputs["count"] == count
        )


@pytest.mark.parametrize(("n", "d"), [(600, 20), (60, 100)])
def test_the_probe_matches_scikit_learns_at_any_scale(n, d):
    rng = np.random.default_rng(0)
    y = np.arange(n + 2000) % 4
    X = rng.normal(size=(4, d))[y] * 2 / d**0.5 + rng.normal(size=(len(y), d))
    X[:, 0] = 14.62
    reference = make_pipeline(StandardScaler(), RidgeClassifierCV(np.logspace(-3, 4, 15)))
    expected = reference.fit(X[:n], y[:n]).score(X[n:], y[n:])
    guesses = [
        ridge_probe(*map(torch.tensor, (X[:n] * scale, y[:n], X[n:] * scale))).numpy()
        for scale in (1e-3, 1e3)
    ]
    np.testing.assert_array_equal(*guesses)
    assert np.mean(guesses[0] == y[n:]) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("run-v*")), ids=lambda path: path.name)
def test_a_run_of_each_format_opens_and_resumes(sample, tmp_path):
    stored = np.load(sample / "expected.npz")
    run = Run.load(shutil.copytree(sample, tmp_path / "run"))
    features = run.encoder()(torch.from_numpy(stored["X"]).permute(0, 3, 1, 2) / 255)
    np.testing.assert_allclose(features.detach(), stored["features"], atol=1e-5)
    assert not run.finished
    assert pretrain(sample / "expected.npz", run.config, run.folder).finished


def test_damaged_and_future_checkpoints_are_named(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(runs, "FORMAT_VERSION", 3)
        pretrain(tiny_data(), tiny_config(epochs=0), tmp_path)
    with pytest.raises(ValueError, match="its format version is 3, not 1 or 2"):
        Run.load(tmp_path)
    (tmp_path / CHECKPOINT).write_bytes((tmp_path / CHECKPOINT).read_bytes()[:-9])
    with pytest.raises(ValueError, match=f"{CHECKPOINT} is not a checkpoint"):
        pretrain(tiny_data(), tiny_config(epochs=0), tmp_path)


def test_a_whole_number_as_the_rate_trains_as_the_float_does(tmp_path):
    data = Data(from_arrays(*stripes(48)), None)
    whole, real = (
        pretrain(data, tiny_config(optimizer="sgd", lr=lr), tmp_path / str(lr), progress=False)
        for lr in (1, 1.0)
    )
    assert whole.history[-1]["loss"] == real.history[-1]["loss"]
