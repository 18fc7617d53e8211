import json
from pathlib import Path

import numpy as np
import pytest
import torch

from eigendecay.experiments.training import pretrain
from pictures import stripes, tiny_config

GRID = {"W0": np.array([(1.0, 0), (1, 0), (0, 1)]), "b0": np.array([0.5, -0.5, 0])}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Images, a run of the mlp encoder and a run of the convolutional one."""
    folder = tmp_path_factory.mktemp("regions")
    X, y = stripes()
    X[7] = X[6]
    np.savez(folder / "images.npz", X=X, y=y)
    for encoder in ("mlp", "small"):
        config = tiny_config(encoder=encoder, method="supervised", epochs=1)
        pretrain(folder / "images.npz", config, folder / encoder, progress=False)
    return folder


def test_a_network_of_two_inputs_needs_no_images(cli):
    np.savez("net.npz", **GRID)
    found = json.loads(cli("regions", "net.npz", "--json").out)
    assert (found["regions"], found["sides"]) == (6, {"4": 6})
    assert (found["area"]["min"], found["area"]["max"]) == (0.5, 1)
    assert found["eccentricity"]["max"] == pytest.approx(5**0.5)
    assert Path("out/regions.png").read_bytes().startswith(b"\x89PNG")
    assert cli("regions", "net.npz", "--half-width", 0.4).out.startswith("2 regions")


def test_a_run_and_its_state_dict_give_the_same_regions(cli, folder):
    from eigendecay.experiments.runs import Run

    images = folder / "images.npz"
    of_run = json.loads(cli("regions", folder / "mlp", "--data", images, "--json").out)
    assert of_run["regions"] > 20

    encoder = Run.load(folder / "mlp").encoder()
    pixels = torch.from_numpy(np.load(images)["X"]).permute(0, 3, 1, 2)
    np.save("inputs.npy", encoder.normalize(pixels / 255).numpy())
    torch.save(encoder.network.state_dict(), "net.pt")
    outcome = cli("regions", "net.pt", "--inputs", "inputs.npy", "--relu-after", "2,5,8", "--json")
    assert json.loads(outcome.out) == of_run


@pytest.mark.parametrize(
    ("run", "options", "message"),
    [
        ("mlp", ["--rows", "5,6,7"], "the same input"),
        ("mlp", ["--rows", "1,1,2"], "three different rows from 0 to 47"),
        ("mlp", ["--rows", "1,2,48"], "three different rows"),
        ("mlp", ["--rows", "1,2,2.5"], "three different rows"),
        ("mlp", ["--max-regions", 5], "more than 5 regions"),
        ("mlp", ["--half-width", -1], "half_width"),
        ("mlp", ["--slope", 0.1], "for a weights file"),
        ("small", [], "--encoder mlp"),
        (".", [], "not a run"),
    ],
)
def test_bad_input_with_a_run(cli, folder, run, options, message):
    outcome = cli("regions", folder / run, "--data", folder / "images.npz", *options)
    assert outcome.status == 1
    assert message in outcome.err
    assert not Path("out").exists()


WIDE = {"W0": np.eye(4), "b0": np.ones(4)}


@pytest.mark.parametrize(
    ("arrays", "inputs", "message"),
    [
        (WIDE, None, "pass --inputs"),
        (WIDE, np.outer([0, 1, 3], [1, 2, 3, 4]), "on one line"),
        (WIDE, np.eye(3), "takes 4 inputs, but the images have 3"),
        (WIDE, np.eye(4)[:2], "there are 2"),
        (GRID | {"b0": np.full(3, np.nan)}, None, "bias of layer W0 is not finite"),
        (GRID | {"b0": np.ones(2)}, None, "weight (3, 2), bias (2,)"),
        (GRID | {"W2": np.eye(3), "b2": np.ones(3)}, None, "lacks 'W1', 'b1'"),
        (GRID | {"W1": np.eye(4), "b1": np.ones(4)}, None, "W1 takes 4 inputs, but layer W0 has 3"),
        ({"fc1.weight": np.eye(2), "fc2.weight": np.eye(2)}, None, "order of"),
        ({"W0": np.array([{}], object)}, None, "never loaded"),
        ({}, None, "holds no weights"),
    ],
)
def test_bad_input_with_weights(cli, arrays, inputs, message):
    np.savez("net.npz", **arrays)
    np.save("x.npy", inputs if inputs is not None else 0)
    outcome = cli("regions", "net.npz", *([] if inputs is None else ["--inputs", "x.npy"]))
    assert outcome.status == 1
    assert message in outcome.err
