import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from safetensors.torch import save_file
from torch import nn

from eigendecay.experiments.sequential import from_sequential
from eigendecay.sim.regions.weight_files import read_network


def trained_looking(*layers):
    """A model whose batch norms are far from the identity, some with negative gains."""
    torch.manual_seed(0)
    model = nn.Sequential(*layers)
    for name, tensor in model.state_dict().items():
        if name.endswith("running_var"):
            tensor.uniform_(1e-5, 2)
        elif tensor.is_floating_point():
            tensor.normal_()
    return model


def forward(net, h):
    for W, b, slope in zip(net.weights, net.biases, net.slopes, strict=True):
        z = h @ W.T + b
        h = np.where(z > 0, z, slope * z)
    return h


RELU = nn.ReLU()
MODELS = {
    "usual": [nn.Flatten(), nn.Linear(6, 5, bias=False), nn.BatchNorm1d(5, eps=0.1), nn.ReLU()],
    "norm after ReLU": [nn.Linear(6, 5), RELU, nn.BatchNorm1d(5), nn.Linear(5, 4), RELU],
    "norm first": [nn.BatchNorm1d(6, affine=False), nn.Linear(6, 6), nn.LeakyReLU(0.2)],
    "norm alone": [nn.BatchNorm1d(6), nn.BatchNorm1d(6), nn.ReLU(), nn.LeakyReLU(0.5)],
    "nested": [nn.Sequential(nn.Linear(6, 3), nn.Dropout(), nn.Linear(3, 7)), nn.Identity(), RELU],
    "slope of one": [nn.Linear(6, 3), nn.LeakyReLU(1.0), nn.Linear(3, 3), nn.ReLU()],
}


@pytest.mark.parametrize("name", MODELS)
def test_the_arrays_compute_what_the_model_does_in_evaluation(name):
    model = trained_looking(*MODELS[name])
    net = from_sequential(model.train())
    assert model.training
    x = torch.randn(50, 6, dtype=torch.float64)
    expected = model.double().eval()(x).detach().numpy()
    assert expected.std() > 0.1
    assert_allclose(forward(net, x.numpy()), expected, rtol=1e-10, atol=1e-12)


def test_a_linear_head_is_left_out_and_bfloat16_is_read():
    model = nn.Sequential(nn.Linear(6, 5), nn.ReLU(), nn.Linear(5, 3)).bfloat16()
    assert from_sequential(model).widths == [5]


class Residual(nn.Sequential):
    def forward(self, x):
        return x + super().forward(x)


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        (nn.GELU(), r"model\[1\] \(GELU\)"),
        (nn.Sequential(nn.ReLU(), nn.Conv2d(1, 1, 1)), r"model\[1\]\[1\] \(Conv2d\)"),
        (nn.LayerNorm(4), "LayerNorm"),
        (nn.ReLU6(), "ReLU6"),
        (Residual(nn.Linear(4, 4)), "Residual"),
        (nn.Flatten(2), "only some dimensions"),
        (nn.BatchNorm1d(4, track_running_stats=False), r"model\[1\].*running statistics"),
        (nn.Linear(3, 4), r"model\[1\] \(Linear\) takes 3 inputs.*model\[0\].*4 outputs"),
    ],
)
def test_a_layer_that_cannot_be_handled_is_named(layer, message):
    with pytest.raises(ValueError, match=message):
        from_sequential(nn.Sequential(nn.Linear(2, 4), layer, nn.ReLU()))


def test_models_without_regions_or_with_nan():
    with pytest.raises(ValueError, match="no ReLU"):
        from_sequential(nn.Sequential(nn.Linear(2, 4)))
    model = nn.Sequential(nn.Linear(2, 4), nn.ReLU())
    model[0].bias.data[1] = torch.nan
    with pytest.raises(ValueError, match=r"bias of model\[0\] \(Linear\) is not finite"):
        from_sequential(model)


@pytest.mark.parametrize("suffix", ["pt", "safetensors", "npz"])
def test_a_saved_state_dict_gives_the_adapter_s_network(tmp_path, suffix):
    blocks = [[nn.Linear(3, 3), nn.BatchNorm1d(3), nn.ReLU()] for _ in range(5)]
    model = trained_looking(*(layer for block in blocks for layer in block), nn.Linear(3, 2))
    state, path = model.state_dict(prefix="module.net2."), tmp_path / f"net.{suffix}"
    savers = {"pt": torch.save, "safetensors": save_file, "npz": lambda s, p: np.savez(p, **s)}
    savers[suffix](state, path)
    found, expected = read_network(path, ["1", "4", "7", "10", "13"]), from_sequential(model)
    for a, b in zip(found.weights + found.biases, expected.weights + expected.biases, strict=True):
        assert_allclose(a, b)
    with pytest.raises(ValueError, match=r"--relu-after .* 0 \(linear\), 1 \(batch norm\), 3"):
        read_network(path)


def test_a_forward_hook_is_refused():
    model = nn.Sequential(nn.Linear(2, 3), nn.ReLU())
    model[0].register_forward_hook(lambda layer, inputs, output: 0 * output)
    with pytest.raises(ValueError, match=r"model\[0\].*forward hook"):
        from_sequential(model)
