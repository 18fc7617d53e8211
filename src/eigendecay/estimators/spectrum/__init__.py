"""How collapsed or whitened features are, and PMP, which reshapes their spectrum."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from eigendecay.estimators.spectrum.covariance import Spectrum as Spectrum
    from eigendecay.estimators.spectrum.outliers import OutlierWarning as OutlierWarning
    from eigendecay.estimators.spectrum.pmp import PMP as PMP

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={"covariance": ["Spectrum"], "outliers": ["OutlierWarning"], "pmp": ["PMP"]},
)
