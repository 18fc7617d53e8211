"""Training, embedding and the reference studies. Importing this package loads no torch."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from eigendecay.experiments.config import Config as Config
    from eigendecay.experiments.embedding import embed as embed, features as features
    from eigendecay.experiments.encoders import Encoder as Encoder
    from eigendecay.experiments.objectives.base import Objective as Objective
    from eigendecay.experiments.power_law_loss import PowerLawLoss as PowerLawLoss
    from eigendecay.experiments.pretrained import load_encoder as load_encoder
    from eigendecay.experiments.result import Result as Result
    from eigendecay.experiments.runs import Run as Run
    from eigendecay.experiments.spectrum_monitor import SpectrumMonitor as SpectrumMonitor
    from eigendecay.experiments.study import Workspace as Workspace, run_study as run_study
    from eigendecay.experiments.training import pretrain as pretrain

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "config": ["Config"],
        "embedding": ["embed", "features"],
        "encoders": ["Encoder"],
        "objectives.base": ["Objective"],
        "power_law_loss": ["PowerLawLoss"],
        "pretrained": ["load_encoder"],
        "result": ["Result"],
        "runs": ["Run"],
        "spectrum_monitor": ["SpectrumMonitor"],
        "study": ["Workspace", "run_study"],
        "training": ["pretrain"],
    },
)
