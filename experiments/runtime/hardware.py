"""Getting the most from a device: precision, transfers, the allocator and CUDA graphs."""

import ctypes
import gc
import os
import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_MMAP_MAX = -1, -3, -4


def pick_device(name: str = "auto") -> torch.device:
    """``auto``, ``cpu``, ``cuda`` or ``cuda:N``. Under torchrun each process takes its own GPU."""
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    kind, _, index = name.partition(":")
    index = index or os.environ.get("LOCAL_RANK", "0")
    if kind == "mps":
        raise ValueError("Apple's GPUs (mps) are not supported: on a Mac, use the device cpu")
    if kind not in ("auto", "cuda") or not index.isdigit():
        raise ValueError(f"unknown device {name!r}: choose from auto, cpu, cuda, cuda:N")
    if int(index) >= (found := torch.cuda.device_count()):
        raise ValueError(f"there is no device cuda:{index}: torch sees {found} GPUs")
    return torch.device("cuda", int(index))


def pick_precision(name: str, device: torch.device) -> str:
    """``auto`` is bfloat16 where the hardware computes in it, and float32 elsewhere."""
    if name != "auto":
        return name
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device)[0] >= 8
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return "bfloat16" if native else "float32"


def autocast(device: torch.device, precision: str) -> torch.autocast:
    # A CUDA graph cannot hold on to the cache of cast weights.
    cache = device.type != "cuda"
    return torch.autocast(device.type, torch.bfloat16, precision == "bfloat16", cache)


def seed_layers(device: torch.device, *key: int) -> None:
    """Make what dropout and the like draw next depend on ``key`` alone."""
    seed = int(np.random.SeedSequence(key).generate_state(1)[0])
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.default_generators[device.index].manual_seed(seed)


def send(tensor: Tensor, device: torch.device) -> Tensor:
    """``tensor`` on ``device``, without waiting for the work that is queued there."""
    if device.type == "cuda" and tensor.is_cpu:
        tensor = tensor.contiguous().pin_memory()
    return tensor.to(device, non_blocking=device.type == "cuda")


@contextmanager
def _exact_cudnn() -> Iterator[None]:
    """torch has two switches for TF32. The older one cannot be read while they disagree."""
    cudnn: Any = torch.backends.cudnn

    def choose(benchmark: bool, conv: str, rnn: str) -> None:
        cudnn.benchmark, cudnn.allow_tf32 = benchmark, conv == "tf32"
        cudnn.conv.fp32_precision, cudnn.rnn.fp32_precision = conv, rnn

    before = cudnn.benchmark, cudnn.conv.fp32_precision, cudnn.rnn.fp32_precision
    choose(True, "ieee", "ieee")
    try:
        yield
    finally:
        choose(*before)


@contextmanager
def fast_kernels(device: torch.device) -> Iterator[None]:
    """Settings for a long run of same-shaped batches.

    cuDNN may time its kernels, but not round float32 to TF32, whose noise would fill the faintest
    directions of a spectrum. glibc keeps freed memory: otherwise it returns every large
    activation to the system, and the next step pays a page fault for each 4 kB of it.
    """
    if device.type == "cuda":
        with _exact_cudnn(), torch.cuda.device(device):
            yield
    elif platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, -1)
        try:
            yield
        finally:  # To the values at which glibc's own adaptive thresholds settle.
            libc.mallopt(_M_MMAP_MAX, 65536)
            libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
            libc.mallopt(_M_TRIM_THRESHOLD, 64 << 20)
            libc.malloc_trim(0)
    else:
        yield


class Graphed:
    """A training step that is recorded once as a CUDA graph and then replayed in one launch.

    The first calls run as they are, on a side stream, so that kernels are chosen and the optimiser
    has its state before recording. Every call does the work of exactly one step. The step must
    keep all its state in tensors, and the next call overwrites its result.

    Each call passes the step, so that its owner can hold this without a reference cycle.
    """

    WARM_UP = 3

    def __init__(self) -> None:
        self.calls = 0
        self.stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
        self.graph = torch.cuda.CUDAGraph()

    def __call__(self, step: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
        self.calls += 1
        if self.calls <= self.WARM_UP:
            torch.cuda.synchronize()
            with torch.cuda.stream(self.stream):
                output = step(*inputs)
            torch.cuda.synchronize()
            return output
        if self.calls == self.WARM_UP + 1:
            gc.collect()  # Freeing an older graph in the middle of a recording would abort it.
            self.inputs = [tensor.clone() for tensor in inputs]
            with torch.cuda.graph(self.graph, stream=self.stream):
                self.output = step(*self.inputs)
        for fixed, tensor in zip(self.inputs, inputs, strict=True):
            fixed.copy_(tensor)
        self.graph.replay()
        return self.output
