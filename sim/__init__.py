"""What really happens: simulations to hold the theory against.

Ridge regression is here. `eigendecay.sim.gradient_flow` and `eigendecay.sim.regions` have the rest.
"""

from eigendecay.sim.ridge import GaussianCurve, ObservedCurve, gaussian_curve, observed_curve

__all__ = ["GaussianCurve", "ObservedCurve", "gaussian_curve", "observed_curve"]
