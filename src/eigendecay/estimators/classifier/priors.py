"""What each setting costs before any label is seen: minus the log of its prior."""

import numpy as np

from eigendecay.estimators import constants


def beta_cost(beta: float | None) -> float:
    if beta is None:
        return constants.PLAIN_SPECTRUM_COST
    return _normal(beta - constants.TYPICAL_BETA, constants.BETA_DOUBT)


def ridge_cost(loss: str, ridge: float) -> float:
    squared = loss == "squared"
    typical = constants.TYPICAL_SQUARED_RIDGE if squared else constants.TYPICAL_LOGISTIC_RIDGE
    return _normal(float(np.log(ridge / typical)), constants.RIDGE_DOUBT)


def pull_cost(pull: float | None, largest: float, labels_per_class: float) -> float:
    """Neighbours help as much as a class's own rows are few."""
    typical = largest / (1 + labels_per_class / constants.PULL_HALVES_AT)
    plain = constants.PLAIN_ROWS_COST if pull is None else 0
    return _normal((pull or 0) - typical, constants.PULL_DOUBT) + plain


def share_cost(share: float, typical: float) -> float:
    return _normal(share - typical, constants.SHARE_DOUBT)


def _normal(gap: float, deviation: float) -> float:
    return (gap / deviation) ** 2 / 2
