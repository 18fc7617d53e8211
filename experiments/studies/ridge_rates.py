"""The slope of Gaussian ridge regression's learning curve in each regime of Prop 4.2."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from eigendecay.experiments.studies._shared.gaussian_ridge import compare
from eigendecay.experiments.study import Workspace
from eigendecay.theory.rates import curve_exponent
from eigendecay.theory.spectrum import power_law

SUMMARY = "learning-curve slopes in each regime, beside the printed and corrected exponents"
COST = "a minute"
PAPER_COST = "a larger simulation, without a GPU"


@dataclass(frozen=True)
class Regime:
    name: str
    alpha: float
    ridge: float
    noise: float = 0.0
    finite: bool = False


REGIMES = (
    Regime("As printed", alpha=2, ridge=1),
    Regime("Smooth target", alpha=7, ridge=1),
    Regime("Label noise", alpha=4, ridge=1, noise=0.1),
    Regime("Finite dimension", alpha=2, ridge=1, finite=True),
    Regime("No ridge", alpha=2, ridge=0),
    Regime("No ridge, smooth target", alpha=7, ridge=0),
    Regime("No ridge, label noise", alpha=2, ridge=0, noise=0.1),
    Regime("Finite dimension, noise", alpha=2, ridge=1, noise=0.1, finite=True),
)


@dataclass(frozen=True)
class Config:
    modes: int  # stands in for infinity, so it must be far above the largest size
    largest: int
    repeats: int
    finite_modes: int = 6
    finite_largest: int = 2**14
    beta: float = 2.0
    points: int = 8  # sizes, each twice the last
    fitted: int = 3  # the largest of them, which give the slope
    seed: int = 0


SCALES = {
    "smoke": Config(modes=256, largest=32, repeats=50, finite_largest=1024, points=3),
    "cpu": Config(modes=4096, largest=256, repeats=60),
    "paper": Config(modes=32768, largest=2048, repeats=200, finite_largest=2**17, points=11),
}


def run(config: Config, workspace: Workspace) -> dict[str, Any]:
    return {"regimes": [asdict(regime) | _measure(regime, config) for regime in REGIMES]}


def _measure(regime: Regime, config: Config) -> dict[str, Any]:
    alpha, beta, ridge, noise = regime.alpha, config.beta, regime.ridge, regime.noise
    d = config.finite_modes if regime.finite else config.modes
    largest = config.finite_largest if regime.finite else config.largest
    sizes = largest // 2 ** np.arange(config.points)[::-1]
    task = power_law(d, beta), power_law(d, alpha)
    curves = compare(*task, sizes, ridge, noise, config.repeats, config.seed)

    def exponent(errors: list[float]) -> float:
        last = slice(-config.fitted, None)
        return -float(np.polyfit(np.log(sizes[last]), np.log(errors[last]), deg=1)[0])

    return curves | {
        "printed_exponent": (alpha - 1) / beta,
        "exponent": curve_exponent(alpha, beta, ridge, noise, finite=regime.finite).exponent,
        "predicted_exponent": exponent(curves["predicted"]),
        "observed_exponent": exponent(curves["observed"]),
    }
