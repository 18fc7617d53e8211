"""The gap between collapsed and whitened features in self-supervised learning."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from eigendecay.estimators.classifier import PMPClassifier
    from eigendecay.estimators.comparison import compare_curves
    from eigendecay.estimators.forecasting import forecast
    from eigendecay.estimators.pmp import PMP
    from eigendecay.estimators.pool import Pool
    from eigendecay.estimators.spectrum import Spectrum

__all__ = ["PMP", "PMPClassifier", "Pool", "Spectrum", "compare_curves", "forecast"]

# Names load on first use, so that `eigendecay --help` does not wait for scikit-learn.
_MODULES = {
    "PMP": "pmp",
    "PMPClassifier": "classifier",
    "Pool": "pool",
    "Spectrum": "spectrum",
    "compare_curves": "comparison",
    "forecast": "forecasting",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'eigendecay' has no attribute {name!r}")
    return getattr(import_module(f"eigendecay.estimators.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
