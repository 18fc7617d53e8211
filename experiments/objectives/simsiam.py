"""SimSiam (Chen & He, 2021). Without ``stop_gradient`` or without ``predictor`` it collapses."""

from torch import Tensor, nn

from eigendecay.experiments.config import Config
from eigendecay.experiments.encoders.networks import Encoder
from eigendecay.experiments.objectives.base import Predicting, cosine_distance


class SimSiam(Predicting):
    def __init__(self, encoder: Encoder, config: Config, classes: int) -> None:
        super().__init__(encoder, config, classes)
        self.projector.append(nn.BatchNorm1d(config.projector_width))

    def forward(self, views: Tensor, labels: Tensor) -> Tensor:
        a, b = map(self.project, views)
        guess_b, guess_a = self.predictor(a), self.predictor(b)
        if self.config.stop_gradient:
            a, b = a.detach(), b.detach()
        return (cosine_distance(guess_a, a) + cosine_distance(guess_b, b)) / 2


OBJECTIVE = SimSiam
