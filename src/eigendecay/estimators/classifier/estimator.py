"""The self-tuning probe as a scikit-learn classifier."""

from os import PathLike

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from eigendecay.arrays import Array, untensored
from eigendecay.estimators.classifier.probe import Probe


class PMPClassifier(Probe, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A calibrated classifier for few labels, which learns the rest from unlabelled rows.

    The pool's spectrum is reshaped by PMP, each labelled row moves towards its unlabelled
    neighbours, and a penalised linear model is fitted. Whatever is ``"auto"`` is chosen from a
    prior and from cross-validation.

    Parameters
    ----------
    beta : PMP's exponent, or None to leave the spectrum alone.
    ridge : the penalty ``sigma^2``, on rows whose mean squared length is 1.
    loss : ``"squared"`` or ``"logistic"``. ``"auto"`` may blend the two.
    propagate : whether the pool's neighbour graph also votes. The model then holds the pool.
    class_weight : ``"balanced"`` makes each class's recall count equally, however rare the class is
        in the pool. A dict multiplies each class's odds by its weight, which is 1 if not given.
        Probabilities are then those of a pool that is reweighted in this way.

    Attributes
    ----------
    classes_ : the classes, in the order of ``predict_proba``'s columns.
    class_shares_ : each class's estimated share of the pool. None in a model of format version 1.
    coef_, intercept_ : the logits are ``X @ coef_.T + intercept_``, plus the graph's votes if
        any. Two classes have one row, the log odds of the second, as in scikit-learn.
    beta_, ridge_, loss_ : the chosen setting; in a blend, that with the larger share.
    selection_ : a ``Selection``: what was tried, and the ``reason`` for the choice.
    eigenvalues_, base_rank_ : the pool's standardised spectrum, and where the power law starts.
    has_novelty_ : whether ``novelty`` works. It is False for a model of format version 1.
    encoder_ : a JSON dict on how the features were made, which ``save`` keeps. ``fit`` sets None.

    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> pool = rng.normal(size=(200, 5)) + np.repeat([[-2], [2]], 100, axis=0)
    >>> model = PMPClassifier().fit(pool[[0, -1]], ["cat", "dog"], X_unlabeled=pool)
    >>> model.predict(pool[[1, -2]]).tolist()
    ['cat', 'dog']
    """

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model, atomically and without pickle."""
        check_is_fitted(self, "coef_")
        super().save(path)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of the rows whose predicted class is their label in ``y``."""
        return float(super().score(X, untensored(y), sample_weight))

    def _checked_training(self, X: ArrayLike, y: ArrayLike) -> tuple[ArrayLike, ArrayLike]:
        """scikit-learn's own check of ``y`` would refuse the missing labels."""
        if y is None:
            raise ValueError("PMPClassifier requires y to be passed, but the target y is None")
        rows = validate_data(self, untensored(X), ensure_all_finite=False)
        return rows, column_or_1d(np.asarray(untensored(y)), warn=True)

    def _checked_rows(self, X: ArrayLike) -> Array:
        check_is_fitted(self, "coef_")
        rows = validate_data(self, untensored(X), reset=False, ensure_all_finite=False)
        return super()._checked_rows(rows)
