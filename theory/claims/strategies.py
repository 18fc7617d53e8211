"""Hypothesis strategies for spectra, matrices and tasks. They mix freely with hypothesis's own.

Matrices are built from a drawn spectrum and a rotation, so that ill-conditioned, tied and
rank-deficient cases are common and not accidents. ``decades`` limits the ratio of the largest to
the smallest non-zero value to ``10^decades``. A size that is not given is drawn, up to 8.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st
from numpy.random import Generator

from eigendecay.arrays import FloatArray

generators = st.integers(0, 2**32).map(np.random.default_rng)
"""Seeded numpy generators. Take a property's random numbers from one, so that its cases repeat."""


def magnitudes(low: float, high: float) -> st.SearchStrategy[float]:
    """Numbers from ``low`` to ``high``, spread evenly over their orders of magnitude."""
    if not 0 < low <= high < np.inf:
        raise ValueError(f"magnitudes needs 0 < low <= high < infinity, got {low} and {high}")
    exponents = st.floats(np.log10(low), np.log10(high))
    return exponents.map(lambda exponent: float(min(max(10**exponent, low), high)))


def or_zero(numbers: st.SearchStrategy[float]) -> st.SearchStrategy[float]:
    """Exactly 0 or one of ``numbers``, as for a ridge or a noise level."""
    return st.just(0.0) | numbers


def frame(rng: Generator, rows: int, columns: int) -> FloatArray:
    """A random matrix with orthonormal columns."""
    return np.linalg.qr(rng.standard_normal((rows, columns)))[0]


@st.composite
def spectra(
    draw: st.DrawFn, size: int | None = None, decades: float = 12, deficient: bool = True
) -> FloatArray:
    """Decreasing eigenvalues within [10^-decades, 1], with ties and, if ``deficient``, zeros."""
    size = size or draw(st.integers(1, 8))
    rank = size - draw(st.integers(0, size - 1)) if deficient and draw(st.booleans()) else size
    levels = draw(st.lists(st.floats(0, decades), min_size=1, max_size=rank))
    eigenvalues = np.zeros(size)
    eigenvalues[:rank] = np.sort(10 ** -np.resize(levels, rank))[::-1]  # resizing makes the ties
    return eigenvalues


@st.composite
def matrices(
    draw: st.DrawFn, rows: int | None = None, columns: int | None = None, decades: float = 6
) -> FloatArray:
    """A matrix whose singular values are drawn from `spectra`."""
    rows, columns = rows or draw(st.integers(1, 8)), columns or draw(st.integers(1, 6))
    values, rng = draw(spectra(min(rows, columns), decades)), draw(generators)
    return frame(rng, rows, len(values)) * values @ frame(rng, columns, len(values)).T


@st.composite
def covariances(
    draw: st.DrawFn, size: int | None = None, decades: float = 12, deficient: bool = True
) -> FloatArray:
    """A covariance or Gram matrix in a random basis, whose eigenvalues are drawn from `spectra`."""
    size = size or draw(st.integers(1, 8))
    root = frame(draw(generators), size, size) * np.sqrt(draw(spectra(size, decades, deficient)))
    return np.asarray(root @ root.T)


@st.composite
def correlations(draw: st.DrawFn, size: int | None = None) -> FloatArray:
    """A correlation matrix, between the identity and one that is singular or ill-conditioned.

    Often all its correlations are equal, which is where the whitening bounds are attained.
    """
    size = size or draw(st.integers(1, 8))
    shape = draw(st.sampled_from(["together", "apart", "random"]))
    if shape == "random":
        factor = draw(matrices(size, size))
        factor /= np.linalg.norm(factor, axis=1, keepdims=True)
        extreme = factor @ factor.T
    else:
        extreme = equicorrelated(size, 1 if shape == "together" else -1 / max(size - 1, 1))
    return np.eye(size) + draw(st.floats(0, 1)) * (extreme - np.eye(size))


def equicorrelated(size: int, correlation: float) -> FloatArray:
    return np.where(np.eye(size), 1.0, correlation)


@st.composite
def nets(draw: st.DrawFn, least_depth: int = 1) -> list[FloatArray]:
    """The weights of a linear net: ``least_depth`` to 4 layers, up to 4 wide and of any rank."""
    widths = draw(st.lists(st.integers(1, 4), min_size=least_depth + 1, max_size=5))
    return [draw(matrices(outputs, inputs, decades=3)) for inputs, outputs in pairwise(widths)]


class AlignedNet(NamedTuple):
    """Layer ``l`` multiplies the mode ``axes[l - 1][:, j]`` by ``sqrt(gains[j])``."""

    inputs: FloatArray  # the input's eigenvalues
    gains: FloatArray
    axes: list[FloatArray]  # of the modes at layers 0, ..., L

    @property
    def weights(self) -> list[FloatArray]:
        return [above * np.sqrt(self.gains) @ below.T for below, above in pairwise(self.axes)]

    @property
    def covariance(self) -> FloatArray:
        return self.axes[0] * self.inputs @ self.axes[0].T


def aligned_net(inputs: FloatArray, gains: FloatArray, depth: int, rng: Generator) -> AlignedNet:
    """A balanced, aligned net in random bases, with layers as wide as its input or wider."""
    widths = len(inputs) + np.append(0, rng.integers(0, 3, depth))
    return AlignedNet(inputs, gains, [frame(rng, width, len(inputs)) for width in widths])


@st.composite
def aligned_nets(draw: st.DrawFn) -> AlignedNet:
    """As `aligned_net`, with gains in any order, so that modes change rank between layers."""
    size, rng = draw(st.integers(1, 4)), draw(generators)
    inputs, gains = draw(spectra(size, decades=4)), draw(spectra(size, decades=1))
    return aligned_net(inputs, rng.permutation(gains), draw(st.integers(1, 4)), rng)


class Task(NamedTuple):
    """The first two arguments of ``learning_curve``, so ``learning_curve(*task, sizes)`` works."""

    eigenvalues: FloatArray
    target_power: FloatArray


@st.composite
def tasks(draw: st.DrawFn, decades: float = 12) -> Task:
    """A `Task` with eigenvalues of any scale. Its target may miss modes, or lie on null ones."""
    eigenvalues = draw(spectra(decades=decades)) * draw(magnitudes(1e-3, 1e3))
    return Task(eigenvalues, draw(generators).permutation(draw(spectra(len(eigenvalues), 6))))


@st.composite
def learnable_tasks(draw: st.DrawFn) -> Task:
    """A `Task` with ``mu_i^2 / lambda_i^2`` from 1/4 to 4 on each non-zero mode (Theorem A.2)."""
    eigenvalues = draw(spectra(decades=4))
    return Task(
        eigenvalues, eigenvalues**2 * 4 ** draw(generators).uniform(-1, 1, len(eigenvalues))
    )
