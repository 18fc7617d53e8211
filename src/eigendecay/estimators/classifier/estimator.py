"""The self-tuning probe as a scikit-learn classifier."""

from os import PathLike

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from eigendecay.arrays import Array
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

    Attributes
    ----------
    coef_, intercept_ : the logits are ``X @ coef_.T + intercept_``, plus the graph's votes if
        any. Two classes have one row, the log odds of the second, as in scikit-learn.
    beta_, ridge_, loss_ : the chosen setting; in a blend, that with the larger share.
    selection_ : a ``Selection``: what was tried, and the ``reason`` for the choice.
    eigenvalues_, base_rank_ : the pool's standardised spectrum, and where the power law starts.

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

    def _labelled(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
        return super()._labelled(*validate_data(self, X, y, ensure_all_finite=False))

    def _new(self, X: ArrayLike) -> Array:
        check_is_fitted(self, "coef_")
        return super()._new(validate_data(self, X, reset=False, ensure_all_finite=False))
