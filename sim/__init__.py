"""What really happens: simulations to hold the theory against."""

from eigendecay.sim.ridge import GaussianCurve, ObservedCurve, gaussian_curve, observed_curve

__all__ = ["GaussianCurve", "ObservedCurve", "gaussian_curve", "observed_curve"]
