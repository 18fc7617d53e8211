"""The papers' mathematics as pure functions. `eigendecay.theory.claims` checks their statements.

Equations, definitions and propositions have the numbers of He & Ozay (2022), unless said otherwise.
"""

from eigendecay.theory.curves import LearningCurve, learning_curve
from eigendecay.theory.deep_linear import (
    encoder_exponent,
    flow_velocity,
    imbalances,
    layer_covariances,
    layer_maps,
    layer_spectra,
)
from eigendecay.theory.kernels import (
    laplace_kernel,
    linear_kernel,
    nngp_kernel,
    ntk_kernel,
    rbf_kernel,
    relu_nngp,
    relu_ntk,
)
from eigendecay.theory.large_sample import Expansion, error_ratio, late_error
from eigendecay.theory.plane import Plane, plane_through
from eigendecay.theory.pmp import pmp_gains, pmp_matrix, pmp_spectrum
from eigendecay.theory.probe import kernel_modes, mode_errors, weight_decay
from eigendecay.theory.rates import Rate, crossing_sizes, curve_exponent
from eigendecay.theory.spectrum import (
    PowerLaw,
    fit_power_law,
    nesum,
    power_law,
    power_law_constants,
    rankme,
)
from eigendecay.theory.sphere import SphereSpectrum, sphere_spectrum
from eigendecay.theory.whitening import Bounds, barlow_loss, cross_correlation, whitening_bound

__all__ = [
    "Bounds",
    "Expansion",
    "LearningCurve",
    "Plane",
    "PowerLaw",
    "Rate",
    "SphereSpectrum",
    "barlow_loss",
    "cross_correlation",
    "crossing_sizes",
    "curve_exponent",
    "encoder_exponent",
    "error_ratio",
    "fit_power_law",
    "flow_velocity",
    "imbalances",
    "kernel_modes",
    "laplace_kernel",
    "late_error",
    "layer_covariances",
    "layer_maps",
    "layer_spectra",
    "learning_curve",
    "linear_kernel",
    "mode_errors",
    "nesum",
    "nngp_kernel",
    "ntk_kernel",
    "plane_through",
    "pmp_gains",
    "pmp_matrix",
    "pmp_spectrum",
    "power_law",
    "power_law_constants",
    "rankme",
    "rbf_kernel",
    "relu_nngp",
    "relu_ntk",
    "sphere_spectrum",
    "weight_decay",
    "whitening_bound",
]
