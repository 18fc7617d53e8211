"""The few-label classifier."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from eigendecay.estimators.classifier.estimator import PMPClassifier as PMPClassifier
    from eigendecay.estimators.classifier.pool import Pool as Pool

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, submod_attrs={"estimator": ["PMPClassifier"], "pool": ["Pool"]}
)
