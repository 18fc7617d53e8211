"""The gap between collapsed and whitened features in self-supervised learning.

Names load on first use, so that ``eigendecay --help`` does not wait for scikit-learn.
"""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from eigendecay.estimators.classifier import PMPClassifier as PMPClassifier, Pool as Pool
    from eigendecay.estimators.comparison import compare_curves as compare_curves
    from eigendecay.estimators.forecasting import forecast as forecast
    from eigendecay.estimators.ranking import rank_encoders as rank_encoders
    from eigendecay.estimators.spectrum import (
        PMP as PMP,
        OutlierWarning as OutlierWarning,
        Spectrum as Spectrum,
    )
    from eigendecay.estimators.suggestion import suggest as suggest

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "estimators.classifier": ["PMPClassifier", "Pool"],
        "estimators.comparison": ["compare_curves"],
        "estimators.forecasting": ["forecast"],
        "estimators.ranking": ["rank_encoders"],
        "estimators.spectrum": ["PMP", "OutlierWarning", "Spectrum"],
        "estimators.suggestion": ["suggest"],
    },
)
