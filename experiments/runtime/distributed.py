"""Several processes that compute what one would. Without torchrun, all of this does nothing."""

import gc
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from importlib import import_module
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

# The first process downloads, scans and probes alone, for far longer than NCCL's own 10 minutes.
PATIENCE = timedelta(hours=12)


def world_size() -> int:
    return dist.get_world_size() if dist.is_available() and dist.is_initialized() else 1


def rank() -> int:
    return dist.get_rank() if world_size() > 1 else 0


def leads() -> bool:
    """Whether this is torchrun's first process or the only one, also after the group has ended."""
    return os.environ.get("RANK", "0") == "0"


@contextmanager
def process_group(device: torch.device) -> Iterator[None]:
    """Join the processes that torchrun started, unless the caller has joined them already."""
    if int(os.environ.get("WORLD_SIZE", "1")) == 1 or dist.is_initialized():
        yield
        return
    if device.type == "cuda":
        torch.cuda.set_device(device)
    import_module("torch.distributed.nn")  # First imported within a group, it would never let go.
    dist.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=PATIENCE)
    try:
        yield
    finally:
        # A dead DistributedDataParallel would keep the group's threads, which can abort the exit.
        gc.collect()
        dist.destroy_process_group()


def on_first[T](action: Callable[[], T]) -> T:
    """Do ``action`` in the first process alone. The others wait, and get its result or error."""
    if world_size() == 1:
        return action()
    outcome: list[Any] = [None, None]
    if rank() == 0:
        try:
            outcome[0] = action()
        except (ValueError, OSError) as error:
            outcome[1] = error
    dist.broadcast_object_list(outcome)
    if outcome[1] is not None:
        raise outcome[1]
    return outcome[0]  # type: ignore[no-any-return]


def first_ahead[T](action: Callable[[], T]) -> T:
    """Do ``action`` in every process, the first before the rest, so that only one downloads."""
    results: list[T] = []
    on_first(lambda: results.append(action()))
    return results[0] if results else action()


def barrier() -> None:
    if world_size() > 1:
        dist.barrier()


class _Sum(torch.autograd.Function):
    @staticmethod
    def forward(_: Any, tensor: Tensor) -> Tensor:
        total = tensor.clone(memory_format=torch.contiguous_format)
        dist.all_reduce(total)
        return total

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        return _Sum.forward(context, gradient)


def _sum(tensor: Tensor) -> Tensor:
    return _Sum.apply(tensor)  # type: ignore[no-any-return]


def average(tensor: Tensor) -> Tensor:
    """The mean of ``tensor`` over the processes. Gradients flow back to all of them."""
    return tensor if world_size() == 1 else _sum(tensor) / world_size()


def gather(rows: Tensor) -> Tensor:
    """Every process's rows, in order of rank. Gradients flow back to all of them."""
    if world_size() == 1:
        return rows
    blank = torch.zeros_like(rows)
    return _sum(torch.cat([rows if r == rank() else blank for r in range(world_size())]))


class _SharedBatchNorm(_BatchNorm):
    """Batch norm over all processes' equal batches. torch's own works only on GPUs."""

    def _check_input_dim(self, input: Tensor) -> None:
        pass

    def forward(self, input: Tensor) -> Tensor:
        x = self._shared(input) if self.training else super().forward(input)
        for (
            layer
        ) in self.children():  # timm keeps dropout and the activation inside its batch norm.
            x = layer(x)
        return x

    def _shared(self, input: Tensor) -> Tensor:
        x = input.float().movedim(1, -1)
        axes = tuple(range(x.ndim - 1))
        mean = average(x.mean(axes))
        x = x - mean
        variance = average(x.square().mean(axes))
        if self.track_running_stats:
            running_mean, running_variance, updates = self.buffers(recurse=False)
            updates.add_(1)
            pull = 1 / int(updates) if self.momentum is None else self.momentum
            count = world_size() * x.numel() // self.num_features
            running_mean.lerp_(mean.detach(), pull)
            running_variance.lerp_(variance.detach() * count / (count - 1), pull)
        scale = (variance + self.eps).rsqrt()
        x = torch.addcmul(self.bias, x, scale * self.weight) if self.affine else x * scale
        return x.movedim(-1, 1).to(input.dtype)


def parallel(module: nn.Module, device: torch.device, may_skip_weights: bool) -> nn.Module:
    """``module`` with its gradients and batch statistics taken over all processes."""
    if world_size() == 1:
        return module
    from timm.layers import BatchNormAct2d, convert_sync_batchnorm

    layers = [layer for layer in module.modules() if isinstance(layer, _BatchNorm)]
    known = _BatchNorm.forward, nn.SyncBatchNorm.forward, BatchNormAct2d.forward
    for layer in layers:
        if type(layer).forward not in known:
            raise ValueError(f"{type(layer).__name__} cannot share statistics between processes")
    if device.type == "cuda":
        convert_sync_batchnorm(module)
    else:
        for layer in layers:
            layer.__class__ = _SharedBatchNorm
    ids = [device.index] if device.type == "cuda" else None
    return nn.parallel.DistributedDataParallel(module, ids, find_unused_parameters=may_skip_weights)
