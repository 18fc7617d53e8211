"""Simulated regressions beside scikit-learn, and flows and linear regions beside their floors."""

import os
from collections import deque
from functools import partial
from pathlib import Path

import numpy as np
from scipy.integrate import solve_ivp
from sklearn import config_context
from sklearn.linear_model import Ridge, ridge_regression
from sklearn.model_selection import learning_curve

from cases import OURS, case
from cases.formulas import flow_velocity
from eigendecay import sim
from eigendecay.sim import gradient_flow as flow, regions
from eigendecay.theory import power_law
from regions_speed import centres, forward, random_network

REPEATS = 8
unchecked = partial(config_context, assume_finite=True, skip_parameter_validation=True)


def sklearn_curve(X, Y, training, sizes):
    """In float32, with its checks off. It scores its training rows too, which it cannot skip."""
    rng, test = np.random.default_rng(0), np.arange(training, len(X))
    with unchecked():
        scores = learning_curve(
            Ridge(1.0, fit_intercept=False, solver="cholesky", copy_X=False),
            X.astype(np.float32),
            Y.astype(np.float32),
            train_sizes=sizes,
            cv=[(rng.permutation(training), test) for _ in range(REPEATS)],
            scoring="neg_mean_squared_error",
        )[2]
    return -Y.shape[1] * scores.mean(axis=1)


def spread(largest, count):
    return np.geomspace(10, largest, count).round().astype(int)


@case("observed_curve", "peer", "{:,} x {}, {} sizes", (600, 48, 10), (5000, 448, 24))
def observed_curve(n, d, count):
    rng, sizes = np.random.default_rng(0), spread(n, count)
    X = rng.normal(size=(n * 3 // 2, d)) * np.sqrt(power_law(d, 1))
    Y = X @ rng.normal(size=(d, 6)) + rng.normal(size=(len(X), 6))
    ours = partial(sim.observed_curve, X[:n], Y[:n], X[n:], Y[n:], sizes, repeats=REPEATS)
    peer = partial(sklearn_curve, X, Y, n, sizes)
    np.testing.assert_allclose(ours().error, peer(), rtol=0.3)
    return {OURS: ours, "scikit-learn's `learning_curve`": peer}


@case("gaussian_curve", "peer", "{} modes, sizes to {:,}", (48, 600), (448, 5000))
def gaussian_curve(d, largest):
    spectrum, power, sizes = power_law(d, 1.3), power_law(d, 2), spread(largest, 20)

    def peer():
        rng = np.random.default_rng(0)
        for _ in range(REPEATS):
            modes = rng.standard_normal((largest, d), np.float32)
            X, y = modes * np.sqrt(spectrum, dtype="f4"), modes @ np.sqrt(power, dtype="f4")
            with unchecked():
                for S in sizes:
                    ridge_regression(X[:S], y[:S], 1.0, solver="cholesky", check_input=False)

    ours = partial(sim.gaussian_curve, spectrum, power, sizes, repeats=REPEATS)
    return {OURS: ours, "scikit-learn's `ridge_regression`": peer}


@case("gradient_flow", "floor", "3 layers of width {}", (4,), (12,))
def integrate(width):
    start, times = flow.random_layers([1, 1, 1], width, 1.5, seed=0), [1, 10, 100]
    gradient = flow.whitening_gradient(flow.power_law_input(width, 1))

    def velocity(_, flat):
        return np.ravel(flow_velocity(list(flat.reshape(3, width, width)), gradient, 0.05))

    floor = partial(solve_ivp, velocity, (0, 100), np.ravel(start), "LSODA", times, rtol=1e-9)
    ours = partial(flow.gradient_flow, start, gradient, 0.05, times)
    return {OURS: ours, "`solve_ivp`": partial(floor, atol=1e-13)}


def saved_network(shape):
    net = random_network(shape, seed=3, slope=0.0)
    layers = {"W": net.weights, "b": net.biases}
    np.savez("net.npz", **{f"{k}{i}": a for k in layers for i, a in enumerate(layers[k])})
    return Path("net.npz")


def read(path):
    with np.load(path) as file:
        return dict(file)


@case("read_network", "floor", "a {} network", ("48x2",), ("768x4",), threads_help=False)
def read_network(shape):
    path = saved_network(shape)
    return {OURS: partial(regions.read_network, path), "`numpy.load`": partial(read, path)}


def linear_regions(consume, shape):
    net = random_network(shape, seed=3, slope=0.0)

    def ours():
        workers = int(os.environ.get("NUMBA_NUM_THREADS", 0)) or None
        return consume(net.weights, net.biases, workers=workers)

    points = centres(regions.partition(net.weights, net.biases, polygons=True))
    return {OURS: ours, "a forward pass, one point a region": partial(forward, net, points, 512)}


def drained(*network, workers):
    deque(regions.stream(*network, workers=workers), maxlen=0)


for name, consume in {"partition": regions.partition, "stream": drained}.items():
    case(name, "floor", "a {} network", ("48x2",), ("160x4",))(partial(linear_regions, consume))
