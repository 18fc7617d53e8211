"""A value that means "no label" is never a class of the probe or of a supervised method."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

from eigendecay.experiments.data.arrays import from_arrays
from eigendecay.experiments.data.sources import Data
from eigendecay.experiments.training import pretrain
from pictures import class_folder, stripes, tiny_config, write_folder

pytestmark = pytest.mark.filterwarnings("ignore::eigendecay.experiments.monitor.CollapseWarning")
X, Y = stripes(96)
KNOWN = np.arange(96) % 4 == 0


def marked(marker):
    return from_arrays(X, np.where(KNOWN, Y.astype(type(marker)), marker))


@pytest.mark.parametrize(("marker", "option"), [(np.nan, None), ("N/A", None), (-1, -1)])
def test_supervised_training_and_the_probe_see_the_labelled_images_alone(marker, option, tmp_path):
    config, clean = tiny_config(method="supervised"), from_arrays(X[KNOWN], Y[KNOWN])
    run = pretrain(Data(marked(marker), marked(marker)), config, tmp_path, missing_label=option)
    expected = pretrain(Data(clean, clean), config, tmp_path / "clean")
    torch.testing.assert_close(run.tensors(), expected.tensors(), rtol=0, atol=0)
    assert run.history[-1]["accuracy"] == expected.history[-1]["accuracy"]


def test_self_supervision_uses_every_image_and_the_probe_only_the_labelled(tmp_path):
    config, clean = tiny_config(epochs=0, mean=[0.5] * 3, std=[0.2] * 3), marked("?").take(KNOWN)
    run = pretrain(Data(marked("?")), config, tmp_path)
    expected = pretrain(Data(clean), config, tmp_path / "clean")
    assert run.inputs["count"] == 96
    assert run.history[0]["accuracy"] == expected.history[0]["accuracy"]
    assert np.sum(np.array(run.history[0]["encoder"]["eigenvalues"]) > 1e-12) > 4
    with pytest.raises(ValueError, match=r"a run with the missing labels \['\?'\], not \[\]"):
        pretrain(Data(marked("?")), config, tmp_path, missing_label="")


def test_a_doubtful_value_is_refused_even_if_only_the_test_split_has_it(tmp_path):
    for data in (Data(marked(-1)), Data(from_arrays(X, Y), from_arrays(X, np.full(96, -1)))):
        with pytest.raises(ValueError, match="--missing-label=-1"):
            pretrain(data, tiny_config(), tmp_path)
    signs = Data(from_arrays(X, np.where(KNOWN, 1, -1)))
    assert pretrain(signs, tiny_config(method="supervised"), tmp_path).inputs["count"] == 96


def test_an_unlabeled_folder_is_a_class_only_on_request(cli):
    write_folder(class_folder(Path("photos")), X[:8], [f"unlabeled/{n}.png" for n in range(8)])
    command = ["pretrain", "photos", "--method", "supervised", "--epochs", 0, "--size", 8]
    for out, options, count in (("a", [], 24), ("b", ["--missing-label="], 32)):
        assert cli(*command, "--set", "widths=[4]", "--out", out, *options).status == 0
        assert json.loads(Path(out, "run.json").read_text())["inputs"]["count"] == count
