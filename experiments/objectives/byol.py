"""BYOL (Grill et al., 2020)."""

from torch import Tensor

from eigendecay.experiments.config import Config
from eigendecay.experiments.encoders.networks import Encoder
from eigendecay.experiments.objectives.base import Predicting, Teacher, cosine_distance


class BYOL(Predicting):
    def __init__(self, encoder: Encoder, config: Config, classes: int) -> None:
        super().__init__(encoder, config, classes)
        self.teacher = Teacher(self)

    def forward(self, views: Tensor, labels: Tensor) -> Tensor:
        self.teacher.follow(self)
        a, b = map(self.teacher, views)
        guess_b, guess_a = (self.predictor(self.project(view)) for view in views)
        return (cosine_distance(guess_a, a) + cosine_distance(guess_b, b)) / 2


OBJECTIVE = BYOL
