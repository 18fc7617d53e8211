"""The CUDA graph's rules, enforced on the CPU by replaying tensor operations alone."""

from contextlib import contextmanager, nullcontext

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from eigendecay.experiments.encoders.networks import build_encoder
from eigendecay.experiments.objectives import find_objective, methods
from eigendecay.experiments.runtime.hardware import Graphed
from eigendecay.experiments.training.batches import Batches
from eigendecay.experiments.training.inputs import fit_whitening
from eigendecay.experiments.training.learner import Learner
from pictures import FAST, tiny_config, tiny_data

CPU = torch.device("cpu")
NEEDS_THE_HOST = {"_local_scalar_dense", "nonzero", "masked_select", "equal", "lift_fresh"}


class Recording(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.operations = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        assert operation.overloadpacket.__name__ not in NEEDS_THE_HOST, operation
        result = operation(*args, **(kwargs or {}))
        reshapes = operation.is_view or torch.Tag.inplace_view in operation.tags
        if operation.namespace == "aten" and not reshapes:
            kept = tree_map_only(torch.Tensor, torch.Tensor.detach, (args, kwargs or {}, result))
            self.operations.append((operation, *kept))
        return result

    def replay(self):
        for operation, args, kwargs, recorded in self.operations:
            fresh = operation(*args, **kwargs)
            for old, new in zip(tree_leaves(recorded), tree_leaves(fresh), strict=True):
                if isinstance(old, torch.Tensor):
                    old.copy_(new)


def train(config, monkeypatch=None, plant=lambda model: None):
    """The state after 7 steps, graphed if there is a ``monkeypatch`` to stand in for CUDA."""
    torch.manual_seed(0)
    model = find_objective(config.method)(build_encoder(config, 8, [0.5] * 3, [0.2] * 3), config, 3)
    fit_whitening(model, tiny_data().train)
    plant(model)
    batches = Batches(tiny_data().train, config, 8, model.view_count, CPU)
    learner = Learner(model, batches.views, CPU, config.precision)

    @contextmanager
    def capture(graph, stream):
        before = {name: tensor.clone() for name, tensor in learner.state().items()}
        with graph:
            yield
        for name, tensor in learner.state().items():  # A capture computes nothing.
            tensor.copy_(before[name])

    if monkeypatch:
        fakes = {"Stream": object, "CUDAGraph": Recording, "graph": capture}
        for name, fake in (fakes | {"stream": nullcontext, "synchronize": tuple}).items():
            monkeypatch.setattr(torch.cuda, name, fake)
        learner.graph = Graphed()
    losses = [learner.step(b, 0.1 / k).clone() for k, b in enumerate(batches.over(range(7)), 1)]
    return learner.state() | {"losses": torch.stack(losses)}


@pytest.mark.parametrize(
    "changes",
    [{"method": method, "optimizer": "sgd"} for method in methods()]
    + [{"method": "byol", "precision": "bfloat16"}, pytest.param(FAST, id="fast")]
    + [{"method": "moco", "beta": 1, "precision": "bfloat16"}],
    ids=str,
)
def test_replaying_a_recorded_step_trains_exactly_as_running_it(changes, monkeypatch):
    config = tiny_config(**{"views": "imagenet"} | changes)
    torch.testing.assert_close(train(config, monkeypatch), train(config), rtol=0, atol=0)


def test_the_recorder_notices_a_wait_for_the_device_and_state_kept_in_python(monkeypatch):
    def waits(model):
        model.register_forward_hook(lambda _, __, loss: loss / loss.item())

    def counts(model):
        calls = iter(range(1, 99))
        model.register_forward_hook(lambda _, __, loss: loss / next(calls))

    config = tiny_config()
    with pytest.raises(AssertionError, match="_local_scalar_dense"):
        train(config, monkeypatch, waits)
    graphed, plain = train(config, monkeypatch, counts), train(config, plant=counts)
    assert not torch.equal(graphed["losses"], plain["losses"])
