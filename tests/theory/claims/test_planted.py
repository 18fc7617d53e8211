"""Every property must catch a wrong exponent, constant or index in the function that it checks."""

import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import Phase

from eigendecay.theory.claims import checks, flow
from eigendecay.theory.claims.catalogue import CLAIMS, find
from eigendecay.theory.claims.checks import Derivation, Property
from eigendecay.theory.claims.failures import CheckError
from eigendecay.theory.rates import Rate

PROPERTIES = {
    check.body.__name__: check
    for claim in CLAIMS
    for check in claim.checks
    if isinstance(check, Property)
}


def unrooted(right, first, second):
    return right(first, second) / np.outer(first.std(axis=0), second.std(axis=0))


def printed_modes(right, eigenvalues, power, sizes, ridge, noise=0.0):
    curve = right(eigenvalues, power, sizes, ridge, noise)
    bias = power * (1 - curve.learnt) ** 2
    vars(curve)["mode_error"] = bias * curve.error / bias.sum()
    return curve


def late_anchor(right, eigenvalues, beta, rank):
    gains = right(eigenvalues, beta, rank)
    if rank < np.count_nonzero(eigenvalues):
        gains[rank:] *= np.sqrt(eigenvalues[rank] / eigenvalues[rank - 1])
    return gains


def appendix_exponent(right, first, last, depth):
    layer = np.arange(depth + 1)[:, None]
    return first ** (np.abs(layer - 1) / depth) * last ** (layer / depth)


def halved_twice(right, x0, x1, x2):
    plane = right(x0, x1, x2)
    return replace(plane, centre=(x0 + plane.centre) / 2)


def two_d_for_three(right, eigenvalues, power, ridge):
    limit, correction = right(eigenvalues, power, ridge)
    return limit, correction - np.count_nonzero(eigenvalues)


def ignoring_dimensions(right, first, first_power, second, second_power, ridge):
    ratio = right(first, first_power, second, second_power, ridge)
    more = np.count_nonzero(first) - np.count_nonzero(second)
    return ratio._replace(correction=ratio.correction - 3 * more)


def uncapped(right, alpha, beta, ridge=1.0, noise=0.0):
    return Rate((alpha - 1) / beta) if ridge and not noise else right(alpha, beta, ridge, noise)


def capped_at_int64(right, *task, multiplicities=None):
    capped = multiplicities and [min(count, 2**63 - 1) for count in multiplicities]
    return right(*task, multiplicities=capped)


def variance_of_one_mode(right, *task, **multiplicities):
    return replace(right(*task, **multiplicities), _counts=1.0)


# A property, the function that it checks, and a wrong version that is given the right one first.
PLANTED = [
    ("descent_rests_at_the_kernel_predictor", "weight_decay", lambda f, *a: f(*a) / 2),
    ("descent_rests_at_the_kernel_predictor", "weight_decay", lambda f, r, S, C: f(r, S)),
    ("constants_are_the_tightest", "power_law_constants", lambda f, x, b: f(x, b * 1.001)),
    ("the_ends_are_white_and_constant_features", "power_law", lambda f, d, b: f(d + 1, b)[1:]),
    ("the_loss_is_the_double_sum", "barlow_loss", lambda f, C, rho: f(C, rho / 2)),
    ("it_is_a_correlation", "cross_correlation", unrooted),
    ("it_is_a_correlation", "cross_correlation", lambda f, a, b: f(b, a)),
    ("the_bounds_hold", "whitening_bound", lambda f, loss, *a: f(0.98 * loss, *a)),
    ("the_bounds_hold", "whitening_bound", lambda f, *a: f(*a[:3], "identical")),
    ("the_bounds_are_attained", "whitening_bound", lambda f, loss, *a: f(1.001 * loss, *a)),
    ("views_average_out", "cross_correlation", lambda f, a, b: f(a, a)),
    ("the_flow_descends_the_loss", "flow_velocity", lambda f, W, g, eta: f(W, g, 2 * eta)),
    (
        "both_sides_agree",
        "flow_velocity",
        lambda f, *a: [moving * (1 + layer) for layer, moving in enumerate(f(*a))],
    ),
    ("integration_agrees", "imbalances", lambda f, W, eta, t: f(W, eta / 2, t)),
    ("it_is_the_covariance_of_the_features", "layer_covariances", lambda f, W, C: f(W, C @ C)),
    (
        "the_product_has_that_form",
        "layer_covariances",
        lambda f, W, C: f([V @ V.T @ V for V in W], C),
    ),
    (
        "the_law_holds_along_a_balanced_flow",
        "layer_spectra",
        lambda f, a, b, L: f(a, b, L + 1)[:-1],
    ),
    (
        "the_law_holds_along_a_balanced_flow",
        "layer_spectra",
        lambda f, a, b, L: f(np.sort(a), np.sort(b), L),
    ),
    ("the_law_starts_from_any_layer", "layer_spectra", appendix_exponent),
    ("the_encoder_has_that_exponent", "encoder_exponent", lambda f, b, e, p: f(b, e + 1, p)),
    ("nesum_is_the_stable_rank", "nesum", lambda f, x: f(np.sqrt(x))),
    ("the_modes_solve_the_integral_equation", "kernel_modes", lambda f, H: f(H - H.mean(axis=0))),
    ("endless_spectra_have_that_slope", "curve_exponent", uncapped),
    ("endless_spectra_have_that_slope", "curve_exponent", lambda f, a, b, r, n: f(a, b, 1, n)),
    ("endless_spectra_have_that_slope", "curve_exponent", lambda f, a, b, r, n: f(a, b, r, 0)),
    ("finite_spectra_have_that_slope", "curve_exponent", lambda f, *a, finite: f(*a)),
    ("the_log_ratio_has_that_slope", "curve_exponent", uncapped),
    ("the_curves_cross_where_foretold", "crossing_sizes", lambda f, *a: f(*a) + 1),
    ("the_curves_cross_where_foretold", "crossing_sizes", lambda f, *a: f(*a)[1:]),
    ("the_gains_are_the_mended_pseudocode", "pmp_gains", late_anchor),
    ("the_features_follow_the_law", "pmp_matrix", lambda f, x, V, b, r: f(x, V, b / 2, r)),
    ("the_features_follow_the_law", "pmp_matrix", lambda f, x, V, b, r: f(x, V, b, r + 1)),
    ("the_modes_add_up", "mode_errors", lambda f, *a: f(*a) ** 2),
    ("white_features_have_an_exact_answer", "learning_curve", printed_modes),
    ("regression_agrees", "learning_curve", printed_modes),
    ("regression_agrees", "learning_curve", lambda f, *a: f(*a[:4], 2 * a[4])),
    ("the_solver_finds_the_root", "learning_curve", lambda f, x, p, S, r: f(x, p, S, r**2)),
    ("the_curve_ends_as_foretold", "late_error", two_d_for_three),
    ("the_ratio_ends_as_foretold", "error_ratio", ignoring_dimensions),
    ("the_circle_is_found_again", "plane_through", halved_twice),
    ("quadrature_agrees", "sphere_spectrum", lambda f, k, d, *a, **kw: f(k, d + 1, *a, **kw)),
    ("quadrature_agrees", "sphere_spectrum", lambda f, *a, **kw: f(*a)),
    ("quadrature_agrees", "sphere_spectrum", lambda f, *a, **kw: replace(f(*a, **kw), tail=0.0)),
    ("listing_every_mode_agrees", "learning_curve", lambda f, *a, **kw: f(*a)),
    ("listing_every_mode_agrees", "learning_curve", capped_at_int64),
    ("listing_every_mode_agrees", "learning_curve", variance_of_one_mode),
    ("refitting_agrees", "leave_one_out", lambda f, *a: f(*a[:3], a[3] * 1.1)),
    ("refitting_agrees", "leave_one_out", lambda f, *a: f(*a)._replace(gain=f(*a).odds)),
    ("the_harmonic_mean_agrees", "effective_ridge", lambda f, values, n, z: f(values, n + 1, z)),
]


@pytest.mark.parametrize(("name", "function", "wrong"), PLANTED)
def test_a_planted_fault_is_caught(monkeypatch, name, function, wrong):
    check = PROPERTIES[name]
    module = sys.modules[check.body.__module__]
    right = getattr(module, function)
    monkeypatch.setattr(module, function, lambda *args, **kwargs: wrong(right, *args, **kwargs))
    monkeypatch.setattr(checks, "PHASES", [Phase.generate, Phase.target])
    with pytest.raises(CheckError, match="scores must be at most 1"):
        check.run(examples=1000, seed=0)


def test_every_property_has_a_planted_fault():
    assert {name for name, *_ in PLANTED} == set(PROPERTIES)


@pytest.mark.parametrize("statement", ["eq-6", "eq-8", "eq-10", "prop-3.3"])
def test_the_matrix_proofs_fail_for_a_flow_with_twice_the_decay(monkeypatch, statement):
    right = flow.velocity
    monkeypatch.setattr(flow, "velocity", lambda layer: right(layer) - flow.eta * layer)
    derivation = find([statement])[0].checks[0]
    assert isinstance(derivation, Derivation)
    with pytest.raises(CheckError, match="does not follow"):
        derivation.run(examples=1, seed=0)
