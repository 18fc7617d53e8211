"""Gradient flow on a deep linear net, and the covariances of its layers (Eq 6-15)."""

from functools import reduce
from itertools import pairwise

import numpy as np
import sympy as sp
from hypothesis import strategies as st
from numpy.random import Generator

from eigendecay.arrays import FloatArray
from eigendecay.theory.claims.brute_force import follow_flow
from eigendecay.theory.claims.checks import Scores, Steps, Symbolic, near
from eigendecay.theory.claims.record import Claim
from eigendecay.theory.claims.strategies import AlignedNet, aligned_nets, generators, nets
from eigendecay.theory.deep_linear import Weights, flow_velocity, imbalances, layer_covariances

decays = st.floats(0, 2)

# Any two adjacent layers of a net of any depth, between the products of the layers around them.
eta = sp.Symbol("eta", positive=True)
n = sp.symbols("n0:6", integer=True, positive=True)
X = sp.MatrixSymbol("X", n[5], n[0])
below, lower, upper, above = (
    sp.MatrixSymbol(name, n[i + 1], n[i]) for i, name in enumerate(("B", "W1", "W2", "A"))
)
slope = sp.MatrixSymbol("G", n[5], n[4])  # dL/df: to first order any loss is <G, f(X)>


def velocity(layer: Symbolic) -> Symbolic:
    """Gradient flow with weight decay on ``lower`` or ``upper``, by sympy's differentiation."""
    return -sp.Trace(slope.T * X * (above * upper * lower * below).T).diff(layer) - eta * layer


eq_6 = Claim(
    "eq-6",
    also=("eq-7",),
    printed="Each layer moves by -(layers above)' chi' (layers below)' - eta W_l, where chi is X' "
    "times the loss's gradient in the outputs.",
    corrected="As printed, for the penalty (eta/2) |W|^2.",
)


@eq_6.derivation("general")
def the_chain_rule_gives_the_flow() -> Steps:
    """Matrix differentiation gives Eq 6, for any loss, depth and widths."""
    chi = X.T * slope
    yield velocity(lower) + upper.T * above.T * chi.T * below.T + eta * lower
    yield velocity(upper) + above.T * chi.T * below.T * lower.T + eta * upper


@eq_6.for_all(weights=nets(), decay=decays, rng=generators)
def the_flow_descends_the_loss(weights: Weights, decay: float, rng: Generator) -> Scores:
    """flow_velocity matches the complex-step derivative of a non-linear loss, layer by layer."""
    inputs = rng.standard_normal((5, len(weights[0].T)))
    velocities = flow_velocity(weights, lambda A: np.cos(A @ inputs.T + 1) @ inputs, decay)
    for index, moving in enumerate(velocities):
        direction = rng.standard_normal(moving.shape)
        nudged = [W + 1e-20j * direction if i == index else W for i, W in enumerate(weights)]
        outputs = reduce(lambda rows, W: rows @ W.T, nudged, inputs)
        loss = np.sin(outputs + 1).sum() + decay / 2 * np.sum(nudged[index] ** 2)
        yield near(np.sum(moving * direction), -loss.imag / 1e-20, 1e-11)


eq_8 = Claim(
    "eq-8",
    also=("eq-9",),
    printed="W_l' (dW_l/dt + eta W_l) = (dW_(l-1)/dt + eta W_(l-1)) W_(l-1)', and its transpose.",
    corrected="As printed.",
)


@eq_8.derivation("general")
def the_loss_pulls_equally_on_both_layers() -> Steps:
    """The two sides are equal for any loss, depth and widths."""
    left = upper.T * (velocity(upper) + eta * upper)
    right = (velocity(lower) + eta * lower) * lower.T
    yield left - right
    yield left.T - right.T


@eq_8.for_all(weights=nets(least_depth=2), decay=decays, rng=generators)
def both_sides_agree(weights: Weights, decay: float, rng: Generator) -> Scores:
    """The two sides agree along flow_velocity, whatever the loss's gradient."""
    velocities = flow_velocity(weights, lambda A: rng.standard_normal(A.shape), decay)
    for (V, dV), (W, dW) in pairwise(zip(weights, velocities, strict=True)):
        yield near(W.T @ (dW + decay * W), (dV + decay * V) @ V.T, 1e-12)


eq_10 = Claim(
    "eq-10",
    printed="The imbalance W_l' W_l - W_(l-1) W_(l-1)' is a constant matrix times exp(-2 eta t).",
    corrected="As printed. It becomes small beside the weights only if they shrink more slowly.",
)


@eq_10.derivation("general")
def the_imbalance_decays_exponentially() -> Steps:
    """The imbalance B obeys dB/dt = -2 eta B, whose solution is B(0) exp(-2 eta t)."""
    half = upper.T * velocity(upper) - velocity(lower) * lower.T
    yield half + half.T + 2 * eta * (upper.T * upper - lower * lower.T)
    (t, start), B = sp.symbols("t start"), sp.Function("B")
    solution = sp.dsolve(B(t).diff(t) + 2 * eta * B(t), ics={B(0): start})
    yield solution.rhs - start * sp.exp(-2 * eta * t)


@eq_10.for_all(weights=nets(least_depth=2), decay=decays, time=st.floats(0.01, 1))
def integration_agrees(weights: Weights, decay: float, time: float) -> Scores:
    """imbalances foretells where a numerically integrated flow ends."""
    end = follow_flow(weights, lambda A: np.tanh(A - 1), decay, time)
    for foretold, (V, W) in zip(imbalances(weights, decay, time), pairwise(end), strict=True):
        yield near(foretold, W.T @ W - V @ V.T, 1e-5)


eq_11 = Claim(
    "eq-11",
    also=("eq-12",),
    printed="The output's covariance is W_L ... W_1 Sigma W_1' ... W_L'.",
    corrected="As printed.",
)


@eq_11.derivation("general")
def covariance_passes_through_a_linear_map() -> Steps:
    """The outputs' second moment is that product, for any rows, depth and widths."""
    net = above * upper * lower * below
    yield (X * net.T).T * (X * net.T) - net * (X.T * X) * net.T


@eq_11.for_all(weights=nets(), rng=generators)
def it_is_the_covariance_of_the_features(weights: Weights, rng: Generator) -> Scores:
    """layer_covariances matches the covariance of rows sent through the net, centred or not."""

    def covariance(rows: FloatArray) -> FloatArray:
        return np.atleast_2d(np.cov(rows.T))

    rows = rng.normal(3, 1, (rng.integers(2, 8), len(weights[0].T)))
    for W, foretold in zip(weights, layer_covariances(weights, covariance(rows))[1:], strict=True):
        rows = rows @ W.T
        yield near(foretold, covariance(rows), 1e-12)


eq_13 = Claim(
    "eq-13",
    also=("eq-14", "eq-15"),
    printed="With balanced, aligned layers, the covariance at layer l is U_l D^(2l) D_x^2 U_l'.",
    corrected="As printed, with D padded by zeros where the widths differ.",
)


@eq_13.derivation("general")
def each_layer_multiplies_by_its_gains() -> Steps:
    """The step of an induction on l: the layer U D V' takes V Lambda V' to U D Lambda D U'."""
    U, V = sp.MatrixSymbol("U", n[2], n[0]), sp.MatrixSymbol("V", n[1], n[0])
    D, spectrum = sp.MatrixSymbol("D", n[0], n[0]), sp.MatrixSymbol("Lambda", n[0], n[0])
    passed = (U * D * V.T * V * spectrum * V.T * (U * D * V.T).T).doit()
    yield passed.subs(V.T * V, sp.Identity(n[0])) - U * D * spectrum * D.T * U.T


@eq_13.for_all(net=aligned_nets())
def the_product_has_that_form(net: AlignedNet) -> Scores:
    """layer_covariances has that form at every layer of a balanced, aligned net."""
    for layer, covariance in enumerate(layer_covariances(net.weights, net.covariance)):
        axes = net.axes[layer]
        yield near(covariance, axes * net.gains**layer * net.inputs @ axes.T, 1e-13)
