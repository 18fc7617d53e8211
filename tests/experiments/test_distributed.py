"""Two processes on gloo against one. Run as a script, this file is what each process does."""

import os
import subprocess
import sys
import weakref
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
import torch
from timm.layers import BatchNormAct2d

from eigendecay import Spectrum
from eigendecay.experiments import SpectrumMonitor, embedding
from eigendecay.experiments.embedding import plans
from eigendecay.experiments.objectives import methods
from eigendecay.experiments.runs import Run
from eigendecay.experiments.runtime.distributed import leads, process_group, rank
from eigendecay.experiments.training import calibration, pretrain
from pictures import FAST, tiny_config, tiny_data

pytestmark = pytest.mark.filterwarnings("ignore::eigendecay.experiments.monitor.CollapseWarning")


def one_step(method, folder):
    """After one step, SGD's momentum is the gradient."""
    config = tiny_config(method=method, epochs=1, batch_size=32, optimizer="sgd", weight_decay=0)
    return pretrain(tiny_data(32), config, folder / method)


def own_network(folder):
    """timm's batch norm has its activation inside, and one layer here is never used."""
    torch.manual_seed(0)
    norm, flatten = BatchNormAct2d(2, momentum=None), torch.nn.Flatten()
    flatten.idle = torch.nn.Linear(1, 1)
    network = torch.nn.Sequential(torch.nn.Conv2d(3, 2, 5), norm, flatten)
    config = tiny_config(epochs=1, optimizer="sgd")
    return pretrain(tiny_data(32), config, folder / "own", network=network)


def fast_recipe(folder):
    config = tiny_config(method="simclr", epochs=1, **FAST)
    return pretrain(tiny_data(32), config, folder / "fast")


def whole_run(folder):
    return pretrain(tiny_data(), tiny_config(epochs=3, optimizer="sgd"), folder / "whole")


def steered(folder):
    config = tiny_config(beta=1, epochs=1, optimizer="sgd", lr=0.01)
    with patch.object(calibration, "_LEAST_STEPS", 2):
        return pretrain(tiny_data(), config, folder / "steered")


def watch():
    """Uneven shares, then none at all in one process, then a sample of both."""
    X = torch.randn(2000, 6, generator=torch.Generator().manual_seed(0))
    X[1800:] += 10
    for cut, most in (1800, None), (0, None), (1800, 500):
        monitor = SpectrumMonitor(max_rows=most)
        for batch in X.tensor_split([cut])[rank()].split(70) if cut or rank() else ():
            monitor.update(batch)
        found, expected = monitor.spectrum(), Spectrum.from_features(X, keep_outliers=True)
        assert found.moments.count == (most or 2000)
        np.testing.assert_allclose(found.mean, expected.mean, atol=0.4 if most else 1e-5)
        assert most or np.allclose(found.eigenvalues, expected.eigenvalues, rtol=1e-4)


def each_process(folder):
    plans.ROWS_IN_A_PART = 10
    with process_group(torch.device("cpu")):
        group = weakref.ref(torch.distributed.group.WORLD)
        for method in methods():
            one_step(method, folder)
        whole_run(folder)
        own_network(folder)
        fast_recipe(folder)
        steered(folder)
        watch()
        embedding.embed(tiny_data().train, folder / "whole", folder / "X.npz", device="cpu")
        with pytest.raises(ValueError, match="holds a run with"):
            pretrain(tiny_data(), tiny_config(), folder / "whole")
        with pytest.raises(ValueError, match="multiple of the 2 processes"):
            pretrain(tiny_data(), tiny_config(batch_size=15), folder / "odd")
    assert group() is None, "the group's threads are still running, and can abort the exit"
    with (folder / "leaders").open("a") as file:
        file.write(f"{leads()}\n")


@pytest.fixture(scope="module")
def two(tmp_path_factory):
    folder = tmp_path_factory.mktemp("two")
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--standalone"]
    paths = {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"}
    command = [*launch, "--local-addr=127.0.0.1", __file__, folder]
    done = subprocess.run(command, env=os.environ | paths, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert sorted((folder / "leaders").read_text().split()) == ["False", "True"]
    return folder


@pytest.mark.parametrize("method", methods())
def test_two_processes_give_the_gradients_of_one(method, two, tmp_path):
    shared, alone = Run.load(two / method), one_step(method, tmp_path)
    assert shared.environment["hardware"]["processes"] == 2
    assert max(gradient.abs().max() for gradient in alone.tensors("optimizer.").values()) > 0.01
    torch.testing.assert_close(shared.tensors(), alone.tensors(), rtol=1e-3, atol=2e-5)


def test_two_processes_train_a_callers_network_as_one(two, tmp_path):
    alone = own_network(tmp_path).tensors()
    torch.testing.assert_close(Run.load(two / "own").tensors(), alone, rtol=1e-3, atol=2e-5)


def test_two_processes_follow_the_fast_recipe_as_one(two, tmp_path):
    alone = fast_recipe(tmp_path).tensors()
    torch.testing.assert_close(Run.load(two / "fast").tensors(), alone, rtol=1e-2, atol=1e-3)


def test_two_processes_steer_as_one(two, tmp_path):
    alone = steered(tmp_path).tensors()
    assert alone["steering.penalty.offset"] != 0
    torch.testing.assert_close(Run.load(two / "steered").tensors(), alone, rtol=1e-2, atol=1e-3)


def test_two_processes_train_and_embed_as_one(two, tmp_path):
    alone = whole_run(tmp_path).tensors()
    torch.testing.assert_close(Run.load(two / "whole").tensors(), alone, rtol=1e-2, atol=1e-3)
    with np.load(two / "X.npz") as shared:
        expected = embedding.features(tiny_data().train, two / "whole")
        np.testing.assert_allclose(shared["X"], expected, atol=1e-5)
    assert not (two / "X.npz.partial").exists()


if __name__ == "__main__":
    each_process(Path(sys.argv[1]))
