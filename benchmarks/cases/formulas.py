"""Closed forms, beside the same formula in numpy with no check on its input.

Each floor bears its function's name and takes its arguments, and must give the same answer.
"""

from functools import partial
from itertools import accumulate, pairwise

import numpy as np
from numpy.linalg import norm

from cases import OURS, case
from eigendecay import theory
from eigendecay.sim import gradient_flow as flow

MODES = "{:,} modes", (48,), (100_000,)
WIDTHS = "width {}", (8,), (320,)
ROWS = "{:,} x {}", (600, 48), (8000, 320)
NUMBERS = "numbers", ()


def formula(sizes, arguments, module=theory, then=lambda result, *_: result):
    """``arguments`` makes them from a size. ``then`` takes what is compared from our result."""

    def register(bare):
        def prepare(*size):
            given = arguments(*size)
            function = getattr(module, bare.__name__)

            def ours():
                return then(function(*given), *given)

            np.testing.assert_allclose(ours(), bare(*given), rtol=1e-6, atol=1e-9)
            return {OURS: ours, "numpy": partial(bare, *given)}

        case(bare.__name__, "floor", *sizes, threads_help=sizes is not MODES)(prepare)
        return bare

    return register


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape)


def decaying(d, beta=1.3):
    return theory.power_law(d, beta)


def ranks(values):
    return np.arange(1.0, len(values) + 1)


def layers(width):
    return list(normal(4, width, width) / np.sqrt(width))


def net(width):
    return layers(width), np.diag(decaying(width))


@formula(MODES, lambda d: (d, 1.5))
def power_law(d, beta):
    return np.arange(1.0, d + 1) ** -beta


@formula(MODES, lambda d: [decaying(d)], then=lambda fit, _: fit.beta)
def fit_power_law(values):
    span = np.arange(10, len(values) // 2 + 1)
    return -np.polyfit(np.log(span), np.log(values[span - 1]), 1, w=span**-0.5)[0]


@formula(MODES, lambda d: (decaying(d), 1.5))
def power_law_constants(values, beta):
    levels = values * ranks(values) ** beta
    return levels.min(), levels.max()


@formula(MODES, lambda d: [decaying(d)])
def nesum(values):
    return values.sum() / values.max()


@formula(MODES, lambda d: [decaying(d)])
def rankme(values):
    shares = values / values.sum()
    return np.exp(-shares @ np.log(shares))


@formula(MODES, lambda d: (decaying(d), 1.5))
def pmp_spectrum(values, beta):
    return np.append(values[:10], values[9] * (10 / ranks(values)[10:]) ** beta)


@formula(MODES, lambda d: (decaying(d), 1.5))
def pmp_gains(values, beta):
    return np.sqrt(pmp_spectrum(values, beta) / values)


@formula(("{:,} modes", (48,), (1024,)), lambda d: (decaying(d), normal(d, d), 1.5))
def pmp_matrix(values, vectors, beta):
    half = vectors * np.sqrt(pmp_gains(values, beta))
    return half @ half.T


@formula(MODES, lambda d: (decaying(d), decaying(d, 2)))
def late_error(values, power):
    terms = power / values**2
    return terms.sum(), 3 * len(values) - 2 * (terms / values).sum() / terms.sum()


@formula(MODES, lambda d: [decaying(d, beta) for beta in (1.3, 2, 1, 2)])
def error_ratio(first, first_power, second, second_power):
    one, other = late_error(first, first_power), late_error(second, second_power)
    return one[0] / other[0], one[1] - other[1]


@formula(MODES, lambda d: (0.01, 1.0, decaying(d), "identical"))
def whitening_bound(loss, rho, variances, views):
    ranked, reach = np.sort(variances)[::-1], np.sqrt(loss * (1 - 1 / len(variances)) / rho)
    return ranked * (1 - reach), ranked * (1 + reach)


@formula(MODES, lambda d: (decaying(d), np.ones(d), 4))
def layer_spectra(first, last, depth):
    return first * (last / first) ** (np.arange(depth + 1)[:, None] / depth)


@formula(NUMBERS, lambda: (2.0, 2, 3))
def encoder_exponent(beta, encoder, projector):
    return beta * projector / (projector + encoder)


@formula(NUMBERS, lambda: (2.0, 1.5), then=lambda rate, *_: rate.exponent)
def curve_exponent(alpha, beta):
    return min((alpha - 1) / beta, 2)


@formula(NUMBERS, lambda: (3.0, 20))
def weight_decay(ridge, size):
    return 2 * ridge / size


@formula(ROWS, lambda *shape: normal(2, *shape))
def cross_correlation(first, second):
    left, right = first - first.mean(axis=0), second - second.mean(axis=0)
    return left.T @ right / np.outer(norm(left, axis=0), norm(right, axis=0))


@formula(WIDTHS, lambda width: (normal(width, width), 0.01))
def barlow_loss(C, rho):
    return np.sum((1 - C.diagonal()) ** 2) + rho * (np.vdot(C, C) - np.sum(C.diagonal() ** 2))


@formula(ROWS, lambda *shape: [normal(*shape)], then=lambda modes, _: modes[0])
def kernel_modes(X):
    return np.linalg.eigh(X.T @ X / len(X))[0][::-1]


@formula(ROWS, lambda n, d: (normal(n, d), normal(d)))
def mode_errors(X, error):
    values, axes = np.linalg.eigh(X.T @ X / len(X))
    return (values * (error @ axes) ** 2)[::-1]


@formula(
    ("inputs of {:,}", (784,), (150_528,)), lambda d: normal(3, d), then=lambda p, *_: p.centre
)
def plane_through(x0, x1, x2):
    sides = np.array([x1 - x0, x2 - x0])
    gram = sides @ sides.T
    return x0 + np.linalg.solve(gram, gram.diagonal() / 2) @ sides


@formula(WIDTHS, lambda width: [layers(width)])
def layer_maps(weights):
    return [np.eye(len(weights[0])), *accumulate(weights, lambda below, W: W @ below)]


@formula(WIDTHS, net)
def layer_covariances(weights, covariance):
    return list(accumulate(weights, lambda below, W: W @ below @ W.T, initial=covariance))


@formula(WIDTHS, lambda width: (layers(width), np.negative, 0.1))
def flow_velocity(weights, gradient, decay):
    *below, whole = layer_maps(weights)
    above = accumulate(weights[:0:-1], lambda G, W: W.T @ G, initial=gradient(whole))
    parts = zip(weights, below, reversed(list(above)), strict=True)
    return [-G @ A.T - decay * W for W, A, G in parts]


@formula(WIDTHS, lambda width: [layers(width)])
def imbalances(weights):
    return [upper.T @ upper - lower @ lower.T for lower, upper in pairwise(weights)]


@formula(WIDTHS, lambda width: [layers(width)], flow)
def relative_imbalance(weights):
    sizes = np.array([np.vdot(W, W) for W in weights])
    return [norm(gap) for gap in imbalances(weights)] / (sizes[1:] + sizes[:-1])


@formula(WIDTHS, net, flow)
def misalignment(weights, covariance):
    below = [covariance, *(W @ W.T for W in weights[:-1])]
    pairs = zip((W.T @ W for W in weights), below, strict=True)
    return [norm((product := P @ Q) - product.T) / norm(P) / norm(Q) for P, Q in pairs]


@formula(WIDTHS, net, flow)
def observed_spectra(weights, covariance):
    return np.linalg.eigvalsh(layer_covariances(weights, covariance))[:, ::-1]


@formula(WIDTHS, lambda width: net(width)[1:], flow, then=lambda gradient, S: gradient(S))
def whitening_gradient(S):
    """At the end-to-end matrix ``S``, as for the next."""
    spread = S @ S
    return 4 * (spread @ S.T - np.eye(len(S))) @ spread


@formula(WIDTHS, lambda width: net(width)[1:], flow, then=lambda gradient, S: gradient(S))
def barlow_gradient(S):
    spread = S @ S
    deviations = np.sqrt(np.sum(spread * S, axis=1, keepdims=True))
    off = spread @ S.T / deviations / deviations.T - np.eye(len(S))
    return 4 * (off - np.diag(np.sum(off**2, axis=1))) @ (spread / deviations) / deviations


@formula(WIDTHS, lambda width: (width, 1.5), flow)
def power_law_input(width, beta):
    logs = -beta * np.log(np.arange(1, width + 1))
    return np.diag(np.exp(logs - logs.mean()))


@formula(WIDTHS, lambda width: ([1, 1], width, 1, 0), flow, then=lambda found, *_: norm(found))
def random_layers(scales, width, spread, seed):
    """Two orthogonal matrices a layer, by QR."""
    left, right = np.linalg.qr(normal(2, len(scales), width, width))[0]
    return norm(left @ right)
