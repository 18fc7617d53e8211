"""What an evaluation does, as settings. This module loads no torch."""

from dataclasses import dataclass

from eigendecay.experiments.config import VIEWS, Views


@dataclass(frozen=True)
class Recipe:
    """SGD with momentum on cross-entropy, at a cosine rate. The defaults are Appendix C.4's."""

    epochs: int = 100
    batch_size: int = 256
    lr: float = 0.1
    momentum: float = 0.9


@dataclass(frozen=True)
class Grid:
    """What is tuned (Appendix C.4). The paper gives the epochs and the width, and we the rest."""

    probe: Recipe = Recipe()
    decays: tuple[float, ...] = (1e-5, 1e-4, 1e-3, 3e-3, 1e-2, 3e-2, 1e-1)
    betas: tuple[float, ...] = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0, 1.2, 1.4, 1.6, 1.8, 2.0)
    hidden: int = 4096

    finetune_epochs: tuple[int, ...] = (20, 40)
    encoder_rates: tuple[float, ...] = (0.001, 0.005, 0.02)
    head_rates: tuple[float, ...] = (0.1, 0.5)
    head_decays: tuple[float, ...] = (0.0, 1e-3)
    finetune_batch: int = 256
    finetune_views: Views = VIEWS["crop-flip"]
