"""Every setting of a training run, typed and checked. This package loads no torch."""

from eigendecay.experiments.config.presets import PRESETS as PRESETS
from eigendecay.experiments.config.settings import CUSTOM as CUSTOM, TIMM as TIMM, Config
from eigendecay.experiments.config.validation import choose as choose
from eigendecay.experiments.config.views import VIEWS as VIEWS, Views as Views

__all__ = ["Config"]
