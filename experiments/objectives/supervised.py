"""Cross-entropy on the labels. A linear classifier stands in the projector's place."""

from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from eigendecay.experiments.objectives.base import Objective, head


class Supervised(Objective):
    view_count = 1
    needs_labels = True

    def build_projector(self, features: int, classes: int) -> nn.Sequential:
        return head(features, classes)

    def forward(self, views: Tensor, labels: Tensor) -> Tensor:
        return cross_entropy(self.project(views[0]).float(), labels)


OBJECTIVE = Supervised
