"""What the CUDA path asks of torch, as far as that can be seen without a GPU."""

from contextlib import nullcontext
from datetime import timedelta

import pytest
import torch

from eigendecay.experiments.runtime import distributed
from eigendecay.experiments.runtime.hardware import fast_kernels, pick_device


@pytest.mark.parametrize("callers", ["ieee", "tf32"])
def test_tf32_is_off_during_a_run_whatever_the_caller_has_set(callers, monkeypatch):
    cudnn = torch.backends.cudnn
    monkeypatch.setattr(torch.cuda, "device", nullcontext)
    cudnn.conv.fp32_precision = callers
    with fast_kernels(torch.device("cuda")):
        assert (cudnn.conv.fp32_precision, cudnn.allow_tf32, cudnn.benchmark) == (
            "ieee",
            False,
            True,
        )
    assert (cudnn.conv.fp32_precision, cudnn.rnn.fp32_precision) == (callers, "tf32")
    assert not cudnn.benchmark
    cudnn.allow_tf32 = True


def test_the_other_processes_wait_hours_for_the_first(monkeypatch):
    asked = {}
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setattr(
        distributed.dist, "init_process_group", lambda _, **options: asked.update(options)
    )
    monkeypatch.setattr(distributed.dist, "destroy_process_group", tuple)
    with distributed.process_group(torch.device("cpu")):
        assert asked["timeout"] > timedelta(hours=2)


def test_a_mac_is_told_to_use_its_cpu():
    with pytest.raises(ValueError, match="on a Mac, use the device cpu"):
        pick_device("mps")
