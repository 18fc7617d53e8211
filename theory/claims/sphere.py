"""The spectrum of a dot-product kernel on the sphere, and learning curves with multiplicities."""

from collections.abc import Callable
from functools import partial

import numpy as np
import sympy as sp
from hypothesis import strategies as st
from numpy.random import Generator

from eigendecay.arrays import FloatArray
from eigendecay.theory.claims.brute_force import funk_hecke
from eigendecay.theory.claims.checks import Scores, Steps, Symbolic, close, near
from eigendecay.theory.claims.record import Claim
from eigendecay.theory.claims.strategies import Task, generators, magnitudes, or_zero, tasks
from eigendecay.theory.curves import learning_curve
from eigendecay.theory.kernels import laplace_kernel, nngp_kernel, ntk_kernel, rbf_kernel
from eigendecay.theory.sphere import sphere_spectrum

GRAMS = {"ntk": ntk_kernel, "nngp": nngp_kernel, "rbf": rbf_kernel, "laplace": laplace_kernel}

sphere = Claim(
    "sphere",
    "On the uniform sphere, a dot-product kernel has one eigenvalue for each degree of harmonics: "
    "its mean product with that degree's Gegenbauer polynomial (Funk-Hecke).",
)


@sphere.derivation("general")
def a_power_shares_its_trace_as_in_the_series() -> Steps:
    """The share of t^n in degree k follows the polynomials' recurrence from n to n + 1, and from n
    to n + 2 it changes by the ratio that sphere_spectrum uses.
    """
    d, k, j = sp.symbols("d k j", positive=True)

    def share(k: Symbolic, j: Symbolic) -> Symbolic:
        """Of the power k + 2j."""
        harmonics = (2 * k + d - 2) * sp.gamma(k + d - 2) / sp.gamma(k + 1) / sp.gamma(d - 1)
        moment = sp.gamma(k + 2 * j + 1) * sp.gamma(d / 2) / sp.gamma(j + k + d / 2)
        return harmonics * moment / 2 ** (k + 2 * j) / sp.gamma(j + 1)

    def relative(other: Symbolic) -> Symbolic:
        return sp.gammasimp(sp.powsimp(other / share(k, j)))

    # t P_k = ((k + d - 2) P_(k+1) + k P_(k-1)) / (2k + d - 2)
    from_below = relative(share(k - 1, j)) * (k + d - 3) / (2 * k + d - 4)
    from_above = relative(share(k + 1, j - 1)) * (k + 1) / (2 * k + d)
    yield sp.cancel(from_below + from_above - 1)
    n = k + 2 * j
    yield sp.cancel(relative(share(k, j + 1)) - (n + 1) * (n + 2) / ((n - k + 2) * (n + k + d)))


@sphere.for_all(
    kernel=st.sampled_from(list(GRAMS)),
    dimension=magnitudes(2, 300).map(round),
    max_degree=st.integers(0, 8),
    depth=st.integers(1, 4),
    bandwidth=magnitudes(0.3, 3),
)
def quadrature_agrees(
    kernel: str, dimension: int, max_degree: int, depth: int, bandwidth: float
) -> Scores:
    """sphere_spectrum gives the eigenvalues, multiplicities and tail that tanh-sinh quadrature of
    the Gram matrix gives, for the ReLU, RBF and Laplace kernels.
    """
    setting = {"depth": depth} if kernel in ("ntk", "nngp") else {"bandwidth": bandwidth}
    found = sphere_spectrum(kernel, dimension, max_degree, **setting)
    gram: Callable[..., FloatArray] = partial(GRAMS[kernel], **setting)
    eigenvalues, counts = funk_hecke(gram, dimension, max_degree)
    trace = gram([[1.0]]).item()
    allowed = 1e-13 * trace / np.sqrt(counts)
    yield near(found.eigenvalues, eigenvalues, allowed)
    yield close(found.multiplicities.astype(float), counts)
    yield near(found.tail, trace - eigenvalues @ counts, allowed @ counts)


multiplicities = Claim(
    "multiplicities",
    "Modes that share an eigenvalue enter Eq 17-19 only through their number and total target "
    "power. Until they are learnt, their trace acts as a ridge.",
)


@multiplicities.derivation("general")
def many_weak_modes_are_a_ridge() -> Steps:
    """As m modes of fixed trace grow in number, their part of t tends to that trace, and their part
    of g to 0. Multiplying m and S by one factor changes neither part.
    """
    S, kappa, trace, m, factor = sp.symbols("S kappa trace m factor", positive=True)
    learnt = S * trace / m / (kappa + S * trace / m)
    for part, limit in ((trace * (1 - learnt), trace), (m * learnt**2 / S, 0)):
        yield sp.limit(part, m, sp.oo) - limit
        yield part.subs({m: factor * m, S: factor * S}, simultaneous=True) - part


@multiplicities.for_all(
    task=tasks(),
    size=st.integers(0, 300),
    ridge=or_zero(magnitudes(1e-9, 1e3)),
    noise=or_zero(magnitudes(1e-2, 1)),
    doublings=st.integers(0, 90),
    rng=generators,
)
def listing_every_mode_agrees(
    task: Task, size: int, ridge: float, noise: float, doublings: int, rng: Generator
) -> Scores:
    """learning_curve with multiplicities gives the errors of the same modes listed one by one, also
    when each mode and each row stands for up to 2^90.
    """
    counts, factor = rng.integers(1, 30, len(task.eigenvalues)), 2**doublings
    each = np.repeat([task.eigenvalues, task.target_power / counts], counts, axis=1)
    listed = learning_curve(each[0], each[1], [size], ridge, noise)
    many = [int(count) * factor for count in counts]
    scaled = task.eigenvalues / float(factor), task.target_power, [float(size * factor)]
    grouped = learning_curve(*scaled, ridge, noise, multiplicities=many)
    totals = np.add.reduceat(listed.mode_error[0], counts.cumsum() - counts)
    # At the interpolation threshold, noise makes both infinite.
    ours, theirs = np.append(grouped.mode_error, grouped.error), np.append(totals, listed.error)
    yield close(np.minimum(ours, 1e200), np.minimum(theirs, 1e200), 1e-9)
    yield close(grouped.t, listed.t, 1e-9)
