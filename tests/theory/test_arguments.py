from math import inf

import numpy as np
import pytest

from eigendecay import theory


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (theory.whitening_bound, (-1, 1, [1]), "loss must be finite and not negative"),
        (theory.whitening_bound, (1, 0, [1]), "rho must be positive"),
        (theory.whitening_bound, (1, 1, [1, 0]), "variances must be positive"),
        (theory.whitening_bound, (1, 1, np.ones((2, 2))), r"got shape \(2, 2\)"),
        (theory.whitening_bound, (1, 1, [1], "both"), "views must be one of"),
        (theory.cross_correlation, (np.eye(2), [[1, 0.1], [2, 0.1]]), "column 1 of second"),
        (theory.cross_correlation, (np.eye(2), np.eye(3)), "one shape"),
        (theory.barlow_loss, (np.ones((2, 3)), 1), "square"),
        (theory.weight_decay, (1, 0), "size must be a whole number"),
        (theory.mode_errors, (np.eye(2), [1]), "2 finite numbers"),
        (theory.layer_spectra, ([1, 0], [1, 1], 2), "revives"),
        (theory.layer_spectra, ([1, 1], [1], 2), "first and last must hold one number"),
        (theory.encoder_exponent, (2, 1, 1.5), "projector_depth must be a whole number"),
        (theory.curve_exponent, (1, 2), "alpha must exceed 1"),
        (theory.curve_exponent, (2, inf), "beta must be finite"),
        (theory.crossing_sizes, ([1, 1], [1], [1, 1]), "first and second must hold one number"),
        (theory.late_error, ([1, 0], [1, 1]), "zero eigenvalue"),
        (theory.late_error, ([1], [0]), "all zero"),
        (theory.error_ratio, ([1], [1], [1], [1], 0), "ridge must be positive"),
        (theory.late_error, ([1], [1], 1e-200), "leaves float64's range"),
        (theory.barlow_loss, (np.ones((2, 2)), [1, 2]), "rho must be one number"),
        (theory.whitening_bound, ([1, 2], 1, [1, 1]), "loss must be one number"),
        (theory.cross_correlation, [np.eye(2).repeat(10**4, axis=1)] * 2, "the limit is"),
        (theory.layer_covariances, ([np.eye(2)], [1, 2]), "covariance must have shape"),
        (theory.layer_covariances, ([np.eye(2)], np.eye(3)), "covariance must be square, 2 x 2"),
        (theory.imbalances, ([np.eye(2)] * 2, 1, [1, 2]), "time must be one number"),
        (theory.imbalances, ([np.ones((1, 2)), np.eye(2)],), r"weights\[0\] has 1 outputs"),
        (theory.flow_velocity, ([np.eye(2)], np.diag, 0), r"must return shape \(2, 2\)"),
        (theory.layer_spectra, ([1], [1], 10**12), "the limit is"),
        (theory.power_law, (2.5, 1), "d must be a whole number"),
        (theory.power_law, (3, np.nan), "beta must be"),
        (theory.power_law, (3, -1), "beta must be"),
        (theory.power_law, (10**12, 1), "the limit is"),
        (theory.power_law_constants, ([1, 0], inf), "beta must be finite"),
        (theory.rankme, ([-1],), "singular_values must be"),
        (theory.fit_power_law, ([3, 2, 1], 1, 4), "first < last <= 3"),
        (theory.fit_power_law, ([3, 2, 1], 1.5), "first must be a whole number"),
        (theory.pmp_spectrum, ([3, 2, 1], [1, 2], 1), "beta must be one number"),
        (theory.pmp_matrix, ([3, 2, 1], np.ones((3, 1)), 1), "eigenvectors must have 3 columns"),
    ],
)
def test_bad_input_is_named(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)


def test_whole_numbers_may_be_written_as_floats():
    spectrum = theory.power_law(1e2, 1)
    assert theory.fit_power_law(spectrum, 1.0, 1e2) == theory.fit_power_law(spectrum, 1, 100)
    assert theory.pmp_spectrum(spectrum, 0, base_rank=1e1)[-1] == spectrum[9]
