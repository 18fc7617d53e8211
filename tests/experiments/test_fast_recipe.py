"""The parts of the fast preset. Resuming, torchrun and CUDA graphs are tested with the rest."""

import numpy as np
import pytest
import torch
from torch import nn

from eigendecay.experiments import Config, pretrain
from eigendecay.experiments.encoders.patch_whitening import VARIANCE_FLOOR, PatchWhitening
from eigendecay.experiments.objectives import methods
from eigendecay.experiments.training.muon import Muon, orthogonalised
from pictures import FAST, digits, tiny_config, tiny_data

pytestmark = pytest.mark.filterwarnings("ignore::eigendecay.experiments.monitor.CollapseWarning")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("channels", [1, 3])
def test_the_first_layer_whitens_the_leading_axes_of_the_patches(channels):
    images, layer = torch.randn(50, channels, 8, 8).cumsum(2).cumsum(3), PatchWhitening(channels)
    layer.fit(images)
    positive, negative = layer(images).movedim(1, -1).flatten(0, 2).double().chunk(2, 1)
    signed = positive - negative
    corners = range(0, 5, 2)
    patches = torch.cat(
        [images[..., i : i + 4, j : j + 4].flatten(1) for i in corners for j in corners]
    )
    variances = torch.linalg.svdvals(patches.double())[:16].flip(0) ** 2 / len(patches)
    expected = torch.diag(variances / (variances + VARIANCE_FLOOR))
    torch.testing.assert_close(signed.T @ signed / len(signed), expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize("shape", [(6, 20), (20, 6)])
def test_orthogonalising_keeps_the_axes_and_evens_out_the_singular_values(shape):
    U, _, V = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    found = U.T @ orthogonalised(1e-8 * U * torch.logspace(0, -1.3, 6) @ V) @ V.T
    torch.testing.assert_close(found, found.diagonal().diag(), rtol=0, atol=1e-4)
    assert 0.6 < found.diagonal().min() < found.diagonal().max() < 1.3


def test_orthogonalising_equals_three_plain_steps_even_at_low_rank():
    matrix = torch.randn(8, 2) @ torch.randn(2, 30)
    x = matrix.double() / matrix.norm()
    for _ in range(3):
        x = 3.4445 * x - 4.775 * x @ x.T @ x + 2.0315 * x @ x.T @ x @ x.T @ x
    torch.testing.assert_close(orthogonalised(matrix), x.float(), rtol=0, atol=1e-3)


def test_muon_follows_nesterov_momentum_and_keeps_the_norm():
    weight = torch.randn(4, 3, 2, 2).contiguous(memory_format=torch.channels_last)
    optimizer, norm = Muon([{"params": [weight], "lr": 0.3}], momentum=0.5), weight.norm()
    for gradient in (gradients := torch.randn(2, 4, 3, 2, 2)):
        before, weight.grad = weight.clone(), gradient
        optimizer.step()
    direction = orthogonalised((1.5 * gradients[1] + 0.25 * gradients[0]).flatten(1))
    expected = before.flatten(1) - 0.3 * norm / 2 * direction
    torch.testing.assert_close(weight.flatten(1), expected * norm / expected.norm())


def test_muon_leaves_vectors_zero_matrices_and_the_projector_to_adamw(tmp_path):
    network = nn.Sequential(nn.Flatten(), nn.Linear(192, 4), nn.Linear(4, 4))
    nn.init.zeros_(network[2].weight)
    run = pretrain(tiny_data(), tiny_config(optimizer="muon"), tmp_path, network=network)
    state = run.tensors("optimizer.")
    assert [key for key in state if "momentum" in key] == [
        "encoder.network.1.weight.momentum_buffer"
    ]
    assert run.encoder().network[2].weight.any()


@pytest.mark.parametrize("method", methods())
def test_every_method_trains_with_the_fast_parts(method, tmp_path):
    config = tiny_config(method=method, epochs=4, batch_size=64, limit=512, monitor_every=4, **FAST)
    run = pretrain(digits(), config, tmp_path)
    assert run.history[-1]["loss"] < run.history[1 + (method == "moco")]["loss"]
    filters = [tensor for name, tensor in run.tensors("model.").items() if "filters" in name]
    assert all(tensor.any() and torch.equal(tensor, filters[0]) for tensor in filters)
    assert len(filters) == 1 + (method in ("byol", "moco"))


def test_the_preset_learns_digits(tmp_path):
    small = {"widths": (16, 16, 16), "size": 16, "epochs": 3, "monitor_every": 3, "batch_size": 64}
    views = {"min_area": 0.6, "max_area": 0.9, "size": 14, "flip": 0, "jitter": 0, "grey": 0}
    config = Config.load(preset="fast", flags=small | {"views": views, "precision": "float32"})
    history = pretrain(digits(), config, tmp_path).history
    assert history[-1]["accuracy"] > history[0]["accuracy"] + 0.05


def test_a_linear_schedule_falls_evenly():
    rates = [Config(warmup=0.2, schedule="linear").lr_at(step, 10, 8.0) for step in range(10)]
    np.testing.assert_allclose(rates, [4, 8, 8, 7, 6, 5, 4, 3, 2, 1])


def test_small_views_are_refused_for_a_network_of_fixed_size(tmp_path):
    with pytest.raises(ValueError, match=r"cannot take images of shape \(2, 3, 6, 6\)"):
        pretrain(tiny_data(), tiny_config(encoder="mlp", views=FAST["views"]), tmp_path)
