"""The spectrum at each layer of a trained linear net (Prop 3.3, Cor 3.4)."""

from functools import reduce

import numpy as np
import sympy as sp
from hypothesis import strategies as st
from numpy.random import Generator

from eigendecay.arrays import FloatArray
from eigendecay.theory.claims import flow
from eigendecay.theory.claims.brute_force import follow_flow
from eigendecay.theory.claims.checks import Scores, Steps, Symbolic, holds, near, require
from eigendecay.theory.claims.record import Claim
from eigendecay.theory.claims.strategies import AlignedNet, aligned_net, aligned_nets, generators
from eigendecay.theory.deep_linear import (
    encoder_exponent,
    layer_covariances,
    layer_maps,
    layer_spectra,
)

k, m, L = sp.symbols("k m L", positive=True)  # m is the paper's l


def barlow_gradient_at(net: Symbolic, covariance: Symbolic) -> Symbolic:
    """The exact gradient of Eq 2 on identical views, at the 2 x 2 end-to-end matrix ``net``."""
    A = sp.Matrix(2, 2, sp.symbols("a:4"))
    output = A * covariance * A.T
    loss = 2 * output[0, 1] ** 2 / (output[0, 0] * output[1, 1])
    return A.applyfunc(loss.diff).subs(dict(zip(A, net, strict=True)))


prop_3_3 = Claim(
    "prop-3.3",
    printed="Gradient flow with weight decay, on any loss, aligns adjacent layers, and the j-th "
    "eigenvalue at layer l is a weighted geometric mean of those at layers k and L.",
    corrected="It holds if the weights start balanced or tend to a non-zero limit, with j "
    "following a mode and not a rank. A scale-invariant loss has no such limit, and keeps its "
    "imbalance.",
)


@prop_3_3.derivation("general")
def a_resting_net_is_balanced_and_geometric() -> Steps:
    """Where the flow rests the layers are balanced, and then lambda_0 gamma^l obeys the law."""
    lower, upper = flow.lower, flow.upper
    motion = flow.velocity(lower) * lower.T - upper.T * flow.velocity(upper)
    yield motion - flow.eta * (upper.T * upper - lower * lower.T)
    start, gain = sp.symbols("start gain")  # the logarithms of lambda_0 and gamma
    law = (L - m) / (L - k) * (start + k * gain) + (m - k) / (L - k) * (start + L * gain)
    yield law - (start + m * gain)


@prop_3_3.derivation("fixed size")
def barlow_twins_leaves_each_norm_to_the_decay() -> Steps:
    """In two dimensions, the Barlow Twins gradient is orthogonal to the weights. So each squared
    norm decays as exp(-2 eta t), just as the imbalance does.
    """
    net, (p, q, r) = sp.Matrix(2, 2, sp.symbols("w:4")), sp.symbols("p q r")
    gradient = barlow_gradient_at(net, sp.Matrix([[p, q], [q, r]]))
    yield sp.factor((gradient.T * net).trace())


@prop_3_3.for_all(net=aligned_nets(), decay=st.floats(0, 1), time=st.floats(0.01, 0.5))
def the_law_holds_along_a_balanced_flow(net: AlignedNet, decay: float, time: float) -> Scores:
    """layer_spectra gives every layer's spectrum after a flow from a balanced, aligned start."""
    covariance = net.covariance

    def whiten(A: FloatArray) -> FloatArray:
        return (A @ covariance @ A.T - np.eye(len(A))) @ A @ covariance

    weights = follow_flow(net.weights, whiten, decay, time)
    last = net.inputs * np.sum((layer_maps(weights)[-1] @ net.axes[0]) ** 2, axis=0)
    foretold = layer_spectra(net.inputs, last, len(weights))
    for spectrum, observed in zip(foretold, layer_covariances(weights, covariance), strict=True):
        yield near(np.sort(spectrum), np.linalg.eigvalsh(observed)[-len(last) :], 1e-5)


@prop_3_3.counterexample("conditional")
def ranks_are_not_modes() -> Symbolic:
    """Two equal layers with squared gains (1/2, 2) reorder the input spectrum (4, 1), so the law
    would have to give the middle layer's top eigenvalue from the other layers' top ones.
    """
    layer = sp.diag(1 / sp.sqrt(2), sp.sqrt(2))
    first, middle, last = (max((layer ** (2 * i) * sp.diag(4, 1)).eigenvals()) for i in range(3))
    return sp.Eq(middle, sp.sqrt(first * last), evaluate=False)


@prop_3_3.counterexample("conditional")
def barlow_twins_never_balances() -> Symbolic:
    """From diag(2, 1) and diag(1/2, 1) on white inputs, Barlow Twins only shrinks the layers. The
    output stays white, so in the limit the middle layer's eigenvalues would have to have ratio 1.
    """
    t = sp.Symbol("t", positive=True)
    lower, upper = (sp.exp(-t) * sp.diag(gain, 1) for gain in (2, sp.Rational(1, 2)))
    require(
        barlow_gradient_at(upper * lower, sp.eye(2)), upper * lower - sp.exp(-2 * t) * sp.eye(2)
    )
    middle = lower * lower.T
    return sp.Eq(sp.limit(middle[0, 0] / middle[1, 1], t, sp.oo), 1, evaluate=False)


prop_3_3_appendix = Claim(
    "prop-3.3-appendix",
    printed="The restatement gives layer k the exponent (l - 1)/(L - k).",
    corrected="It is (L - l)/(L - k), as in the main text and at the end of the proof. The slip "
    "may be only in the text available to us.",
)


@prop_3_3_appendix.derivation("general")
def the_weights_must_add_up_to_one() -> Steps:
    """The weights of a geometric mean add up to 1, which the printed ones do only if 2l = L + 1."""
    yield (L - m) / (L - k) + (m - k) / (L - k) - 1
    (layer,) = sp.solve((m - 1) / (L - k) + (m - k) / (L - k) - 1, m)
    yield 2 * layer - (L + 1)


@prop_3_3_appendix.for_all(net=aligned_nets())
def the_law_starts_from_any_layer(net: AlignedNet) -> Scores:
    """layer_spectra holds from every layer k, and not only from the input."""
    covariances = layer_covariances(net.weights, net.covariance)
    maps = zip(net.axes, covariances, strict=True)
    observed = np.array([np.diag(axes.T @ covariance @ axes) for axes, covariance in maps])
    observed[observed < 1e-12] = 0  # null modes, up to rounding
    for start in range(len(net.weights)):
        foretold = layer_spectra(observed[start], observed[-1], len(net.weights) - start)
        yield near(foretold, observed[start:], 1e-7)


@prop_3_3_appendix.counterexample("false")
def identity_layers_would_change_the_spectrum() -> Symbolic:
    """Two identity layers keep an eigenvalue 4, which the formula would have to give at l = 1."""
    printed = 4 ** ((m - 1) / (L - k)) * 4 ** ((m - k) / (L - k))
    return sp.Eq(printed.subs({k: 0, m: 1, L: 2}), 4, evaluate=False)


cor_3_4 = Claim(
    "cor-3.4",
    printed="If the output is white, the encoder's exponent is l_p beta/(l_p + l_e - k), so a "
    "deeper projector makes it decay faster.",
    corrected="It needs the corrected Prop 3.3, which leaves out Barlow Twins and normalised "
    "InfoNCE from an unbalanced start. White means white on the input's d modes, and only at k = 0 "
    "is beta the same for every projector.",
)


@cor_3_4.derivation("general")
def the_exponent_grows_with_the_projector() -> Steps:
    """The law gives that exponent, which rises with the projector's depth towards beta."""
    beta, encoder, projector = sp.symbols("beta encoder projector", positive=True)
    exponent = (beta * (L - m) / (L - k)).subs({m: k + encoder, L: k + encoder + projector})
    yield exponent - projector * beta / (projector + encoder)
    yield sp.factor(exponent.diff(projector)) > 0
    yield sp.limit(exponent, projector, sp.oo) - beta


@cor_3_4.for_all(
    d=st.integers(2, 8),
    beta=st.floats(0, 6),
    encoder=st.integers(1, 4),
    projector=st.integers(0, 5),
    rng=generators,
)
def the_encoder_has_that_exponent(
    d: int, beta: float, encoder: int, projector: int, rng: Generator
) -> Scores:
    """encoder_exponent is the slope measured in a balanced net with a white output."""
    ranks, depth = np.arange(1.0, d + 1), encoder + projector
    net = aligned_net(ranks**-beta, ranks ** (beta / depth), depth, rng)

    def log_spectrum(layer: int) -> FloatArray:
        root = reduce(lambda A, W: W @ A, net.weights[:layer], net.axes[0] * np.sqrt(net.inputs))
        return np.asarray(2 * np.log(np.linalg.svd(root, compute_uv=False)))

    exponent = encoder_exponent(beta, encoder, projector)
    yield near(log_spectrum(depth), 0, 1e-10)
    yield near(log_spectrum(encoder), -exponent * np.log(ranks), 1e-10)
    yield holds(
        encoder_exponent(1, encoder, projector + 1) > encoder_exponent(1, encoder, projector)
    )


@cor_3_4.counterexample("conditional")
def barlow_twins_can_ignore_the_depth() -> Symbolic:
    """Barlow Twins rests with the identity as encoder and a projector that whitens (1, 1/4) in one
    layer or in two, so the encoder's exponent with two would have to exceed that with one.
    """
    covariance, encoder = sp.diag(1, sp.Rational(1, 4)), sp.eye(2)
    exponents = []
    for depth in (1, 2):
        net = sp.diag(1, sp.root(2, depth)) ** depth * encoder
        require(barlow_gradient_at(net, covariance), net * covariance * net.T - sp.eye(2))
        features = encoder * covariance * encoder.T
        exponents.append(sp.log(features[0, 0] / features[1, 1], 2))
    return sp.Gt(exponents[1], exponents[0], evaluate=False)


@cor_3_4.counterexample("conditional")
def a_wide_output_cannot_be_white() -> Symbolic:
    """The paper's layers are wider than the input. Any net from two features to three would have
    to be able to give a covariance whose determinant is 1.
    """
    net = sp.Matrix(3, 2, sp.symbols("w:6"))
    return sp.Eq((net * net.T).det(method="berkowitz").expand(), 1, evaluate=False)
