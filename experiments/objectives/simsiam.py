"""SimSiam (Chen & He, 2021). Without ``stop_gradient`` or without ``predictor`` it collapses."""

from torch import Tensor, nn

from eigendecay.experiments.config import Config
from eigendecay.experiments.objectives.base import Objective, cosine_distance, predictor


class SimSiam(Objective):
    def __init__(self, encoder: nn.Module, config: Config, classes: int) -> None:
        super().__init__(encoder, config, classes)
        self.projector.append(nn.BatchNorm1d(config.projector_width))
        self.predictor = predictor(config)

    def forward(self, views: Tensor, labels: Tensor) -> Tensor:
        a, b = map(self.project, views)
        guess_b, guess_a = self.predictor(a), self.predictor(b)
        if self.config.stop_gradient:
            a, b = a.detach(), b.detach()
        return (cosine_distance(guess_a, a) + cosine_distance(guess_b, b)) / 2


OBJECTIVE = SimSiam
