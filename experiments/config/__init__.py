"""Every setting of a training run, typed and checked. This package loads no torch."""

from eigendecay.experiments.config.presets import PRESETS
from eigendecay.experiments.config.settings import CUSTOM, TIMM, Config
from eigendecay.experiments.config.validation import choose
from eigendecay.experiments.config.views import VIEWS, Views

__all__ = ["CUSTOM", "PRESETS", "TIMM", "VIEWS", "Config", "Views", "choose"]
