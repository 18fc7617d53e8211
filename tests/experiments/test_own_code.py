"""A caller's own network and objective train, resume and embed."""

import sys

import numpy as np
import pytest
import torch
from torch import nn

from eigendecay.experiments import Objective, Run, features, load_encoder, pretrain
from pictures import tiny_config, tiny_data

pytestmark = pytest.mark.filterwarnings("ignore::eigendecay.experiments.monitor.CollapseWarning")


class Awkward(nn.Module):
    """It has dropout, a ``view``, tied weights and batch norms of every unusual kind."""

    def __init__(self):
        super().__init__()
        self.conv, self.idle = nn.Conv2d(3, 2, 3, stride=2), nn.BatchNorm1d(6)
        norms = nn.BatchNorm1d(6, momentum=None), nn.BatchNorm1d(6, track_running_stats=False)
        self.layers = nn.Sequential(nn.Linear(18, 6), *norms, nn.Dropout(), *[nn.Linear(6, 6)] * 2)

    def forward(self, images):
        return self.layers(self.conv(images).view(len(images), -1))


class Pull(Objective):
    view_count, weight = 3, 1.0

    def forward(self, views, labels):
        z = torch.stack(self.project_all(views))
        return z.var(0).mean() + self.weight * (1 - z.std(1)).square().mean()


class Killed(Exception):
    pass


def kill_at_epoch_2(epoch, encoder):
    if epoch == 2:
        raise Killed


def test_own_code_trains_a_copy_and_resumes_to_the_same_bits(tmp_path):
    network, config = Awkward().eval(), tiny_config(epochs=3, checkpoint_seconds=0, lr=0.02)
    start = network.conv.weight.clone()
    whole = pretrain(tiny_data(), config, tmp_path / "whole", network=network, objective=Pull)
    assert whole.history[-1]["loss"] < whole.history[1]["loss"]
    assert torch.equal(network.conv.weight, start)
    assert not torch.equal(whole.encoder().network.conv.weight, start)

    cut = tiny_data(), config, tmp_path / "cut"
    with pytest.raises(Killed):
        pretrain(*cut, network=network, objective=Pull, callback=kill_at_epoch_2)
    resumed = pretrain(*cut, network=Awkward(), objective=Pull)
    torch.testing.assert_close(resumed.tensors(), whole.tensors(), rtol=0, atol=0)

    stored, images = Run.load(whole.folder), tiny_data().test
    np.testing.assert_array_equal(
        features(images, stored.encoder(Awkward())), features(images, whole.encoder())
    )
    assert isinstance(stored.model(Awkward(), Pull), Pull)
    with pytest.raises(ValueError, match=r"your own network.*encoder\(module\)"):
        load_encoder(whole.folder)


def test_a_run_of_ones_own_objective_embeds_without_its_code(tmp_path):
    run = pretrain(tiny_data(), tiny_config(), tmp_path, objective=Pull)
    assert features(tiny_data().test, tmp_path).shape == (48, 12)
    with pytest.raises(ValueError, match="your own objective"):
        Run.load(tmp_path).model()
    assert run.model().projector[-1].out_features == 16


def test_a_run_file_cannot_have_anything_imported(tmp_path):
    run = pretrain(tiny_data(), tiny_config(epochs=0), tmp_path)
    run.config = tiny_config(method="this")
    run.save(run.tensors())
    with pytest.raises(ValueError, match="unknown method 'this'"):
        Run.load(tmp_path).model()
    assert "this" not in sys.modules


def test_changed_code_is_not_taken_for_the_finished_run(tmp_path):
    def train(activation, objective):
        network = nn.Sequential(nn.Flatten(), nn.Linear(192, 4), activation)
        return pretrain(
            tiny_data(), tiny_config(epochs=0), tmp_path, network=network, objective=objective
        )

    def like_pull(**changes):
        return type("Pull", (Objective,), dict(vars(Pull)) | changes)

    train(nn.ReLU(), Pull)
    assert train(nn.ReLU(), like_pull()).finished
    with pytest.raises(ValueError, match="holds a run with the network Sequential"):
        train(nn.Tanh(), Pull)
    for edited in (like_pull(weight=2.0), like_pull(forward=Awkward.forward)):
        with pytest.raises(ValueError, match="holds a run with the objective Pull"):
            train(nn.ReLU(), edited)


def test_a_trained_batch_norm_keeps_its_statistics(tmp_path):
    network = nn.Sequential(nn.Flatten(), nn.BatchNorm1d(192, momentum=1e-4))
    network[1].running_mean += 5
    run = pretrain(tiny_data(), tiny_config(epochs=1), tmp_path, network=network)
    assert run.encoder().network[1].running_mean.mean() == pytest.approx(5, abs=0.01)


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ({"network": Awkward}, "must be an instance of torch.nn.Module"),
        ({"network": nn.Identity()}, r"features \(n, dim\), but 2 images gave \(2, 3, 8, 8\)"),
        ({"network": nn.Conv2d(1, 2, 3)}, r"cannot take images of shape \(2, 3, 8, 8\)"),
        ({"objective": nn.MSELoss}, "must be a subclass of Objective"),
    ],
)
def test_unfit_code_is_named(own, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        pretrain(tiny_data(), tiny_config(), tmp_path, **own)
