"""BYOL (Grill et al., 2020)."""

from torch import Tensor, nn

from eigendecay.experiments.config import Config
from eigendecay.experiments.objectives.base import Objective, Teacher, cosine_distance, predictor


class BYOL(Objective):
    def __init__(self, encoder: nn.Module, config: Config, classes: int) -> None:
        super().__init__(encoder, config, classes)
        self.teacher = Teacher(self)
        self.predictor = predictor(config)

    def forward(self, views: Tensor, labels: Tensor) -> Tensor:
        self.teacher.follow(self)
        a, b = map(self.teacher, views)
        guess_b, guess_a = (self.predictor(self.project(view)) for view in views)
        return (cosine_distance(guess_a, a) + cosine_distance(guess_b, b)) / 2


OBJECTIVE = BYOL
