"""The kernels that a user asks for, by name or as functions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import FloatArray
from eigendecay.estimators.task.gram import check_definite, symmetric
from eigendecay.theory.checks import positive, reals, whole
from eigendecay.theory.kernels import laplace_kernel, nngp_kernel, ntk_kernel, rbf_kernel

KernelFunction = Callable[[FloatArray, FloatArray], ArrayLike]
KernelChoice = str | KernelFunction

LINEAR, PRECOMPUTED = "linear", "precomputed"
# With each, its default bandwidth over the root mean square distance between rows.
OF_DISTANCE = {"rbf": (rbf_kernel, 0.5), "laplace": (laplace_kernel, 1.0)}
OF_NETWORK = {"ntk": ntk_kernel, "nngp": nngp_kernel}
DEEPEST = 1000


@dataclass(frozen=True)
class Kernel:
    """What a ``function`` returns is checked, unless it is one of ours and so ``trusted``."""

    name: str
    function: KernelFunction
    trusted: bool = True

    def gram(self, A: FloatArray, columns: int) -> FloatArray:
        """The Gram matrix of all rows of ``A`` against its first ``columns`` rows."""
        found = self.function(A, A[:columns])
        if not self.trusted:
            name = f"the result of the kernel {self.name}"
            if (shape := reals(name, found).shape) != (len(A), columns):
                raise ValueError(f"{name} must have shape {len(A), columns}, got {shape}")
            check_definite(name, symmetric(name, np.asarray(found)[:columns]))
        return np.asarray(found, np.float64)


def choices(kernel: KernelChoice | Sequence[KernelChoice] | None) -> list[KernelChoice]:
    """``kernel`` as a list, once each entry is known to be usable."""
    given = [LINEAR] if kernel is None else kernel
    found: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    for choice in found:
        if not (isinstance(choice, str) or callable(choice)):
            raise ValueError(
                f"kernel must be a name or a function, got a {type(choice).__name__}. "
                f"Give a Gram matrix as X, with kernel={PRECOMPUTED!r}"
            )
        if choice not in (LINEAR, PRECOMPUTED):
            resolved(choice, 1.0)
    if not found:
        raise ValueError("kernel is an empty list")
    if PRECOMPUTED in found and len(found) > 1:
        raise ValueError(
            f"{PRECOMPUTED} cannot be compared with other kernels, which need features"
        )
    return found


def resolved(choice: KernelChoice, distance: float) -> Kernel:
    """The kernel that ``choice`` names, on rows that are typically this far apart."""
    if not isinstance(choice, str):
        name = getattr(getattr(choice, "func", choice), "__name__", type(choice).__name__)
        return Kernel(name.strip("<>"), choice, trusted=False)
    name, colon, setting = choice.partition(":")
    try:
        value = float(setting) if colon else None
    except ValueError:
        raise ValueError(f"the kernel {choice!r} must have a number after its colon") from None
    if name in OF_DISTANCE:
        function, share = OF_DISTANCE[name]
        width = float(f"{share * distance:.3g}") if value is None else value
        positive(f"the bandwidth of {name}", width)
        return Kernel(f"{name} bandwidth {width:g}", partial(function, bandwidth=width))
    if name in OF_NETWORK:
        depth = whole(f"the depth of {name}", 1 if value is None else value, 1)
        if depth > DEEPEST:
            raise ValueError(f"the depth of {name} is {depth:,} and the limit is {DEEPEST:,}")
        return Kernel(f"{name} depth {depth}", partial(OF_NETWORK[name], depth=depth))
    raise ValueError(
        f"unknown kernel {choice!r}: choose from {LINEAR}, rbf[:BANDWIDTH], laplace[:BANDWIDTH], "
        f"ntk[:DEPTH], nngp[:DEPTH] and {PRECOMPUTED}"
    )
