"""A linear probe on PMP features that tunes itself, from one label per class upwards."""

from dataclasses import replace
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import Array, FloatArray, matrix
from eigendecay.estimators.classifier.calibration import softmax
from eigendecay.estimators.classifier.examples import examples
from eigendecay.estimators.classifier.fitting import Fitted, fit_classifier
from eigendecay.estimators.classifier.model_file import SETTINGS, Stored, read_model, write_model
from eigendecay.estimators.classifier.pool import Pool
from eigendecay.estimators.classifier.search import BETAS, RIDGES, Grid
from eigendecay.estimators.classifier.solvers import SOLVERS
from eigendecay.estimators.classifier.weights import ClassWeight
from eigendecay.estimators.spectrum.covariance import Spectrum


class Probe:
    """All of ``PMPClassifier`` but scikit-learn, which takes longer to import than most fits."""

    feature_names_in_: Array

    def __init__(
        self,
        beta: float | str | None = "auto",
        ridge: float | str = "auto",
        loss: str = "auto",
        propagate: bool = False,
        class_weight: ClassWeight = None,
    ) -> None:
        self.beta = beta
        self.ridge = ridge
        self.loss = loss
        self.propagate = propagate
        self.class_weight = class_weight

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        X_unlabeled: ArrayLike | Pool | Spectrum | None = None,
        *,
        missing_label: object = None,
        sample_weight: ArrayLike | None = None,
        try_graph: bool = False,
    ) -> Self:
        """Learn from labelled rows and from a pool of unlabelled ones, which may include them.

        ``X_unlabeled`` is rows, a ``Pool`` or a ``Spectrum``. A ``Pool`` gives the same result as
        its rows, and saves time over many fits. A ``Spectrum`` has no rows to serve as neighbours,
        so it gains less. Outliers in the pool are left out, and an ``OutlierWarning`` names them.

        Rows of ``X`` whose label is None, NaN or a marker such as ``"N/A"`` join the pool. A
        value that may or may not be a class, such as -1 on most rows, raises ``ValueError``:
        ``missing_label=-1`` says that it marks unlabelled rows, and ``""`` that no value does.

        ``sample_weight`` says how much each row counts, and only its ratios matter. A class whose
        rows weigh more on average is favoured, as by ``class_weight``. At 0 a label is ignored.

        ``try_graph`` also estimates what ``propagate`` would add, as ``selection_.graph_gain``.
        """
        grid = self._grid()
        X, y = self._checked_training(X, y)
        names = getattr(self, "feature_names_in_", ())
        weights = 1.0 if sample_weight is None else sample_weight
        given = examples(X, y, X_unlabeled, missing_label, names, weights)
        fitted = fit_classifier(given, grid, self.propagate, self.class_weight, try_graph)
        return self._adopt(given.classes, fitted)

    def decision_function(self, X: ArrayLike) -> FloatArray:
        """The logits (rows, classes) or, with two classes, the log odds of the second."""
        rows = self._checked_rows(X)
        scores = self._model().scores(rows)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: ArrayLike) -> FloatArray:
        """Calibrated probabilities, of shape (rows, classes)."""
        rows = self._checked_rows(X)
        return softmax(self._model().logits(rows), axis=1)

    def predict(self, X: ArrayLike) -> Array:
        """The likeliest class of each row."""
        rows = self._checked_rows(X)
        return np.asarray(self.classes_[self._model().logits(rows).argmax(axis=1)])

    def novelty(self, X: ArrayLike) -> FloatArray:
        """How unlike every class each row is, from 0 (typical of one) to 1 (like none).

        Rows that are far longer or shorter than the pool's, as corrupt ones are, score from 1 to 2.
        The score ranks rows, and is not a probability. It needs ``has_novelty_``.
        """
        rows = self._checked_rows(X)
        if self._fitted.novelty is None:
            raise ValueError(
                "this model is of format version 1, which has no novelty: fit it again"
            )
        return self._fitted.novelty(rows)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model, atomically and without pickle."""
        params = {name: getattr(self, name) for name in SETTINGS}
        names = getattr(self, "feature_names_in_", None)
        write_model(Path(path), Stored(params, self.classes_, names, self._model(), self.encoder_))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a model that ``save`` wrote. A damaged or foreign file raises ``ValueError``."""
        stored = read_model(Path(path))
        model = cls(**stored.params)
        if stored.feature_names is not None:
            model.feature_names_in_ = stored.feature_names
        return model._adopt(stored.classes, stored.fitted, stored.encoder)

    def _adopt(self, classes: Array, fitted: Fitted, encoder: dict[str, Any] | None = None) -> Self:
        self.encoder_, self.has_novelty_ = encoder, fitted.novelty is not None
        self._fitted, self.classes_, self.selection_ = fitted, classes, fitted.selection
        self.class_shares_ = fitted.class_shares
        self.coef_, self.intercept_ = fitted.coef, fitted.intercept
        self.eigenvalues_, self.base_rank_ = fitted.eigenvalues, fitted.base_rank
        best = fitted.selection.chosen[0]
        self.beta_, self.ridge_, self.loss_ = best.beta, best.ridge, best.loss
        self.n_features_in_ = fitted.coef.shape[1]
        return self

    def _model(self) -> Fitted:
        """As in scikit-learn, a user may assign to ``coef_`` and ``intercept_``."""
        return replace(self._fitted, coef=self.coef_, intercept=self.intercept_)

    def _checked_training(self, X: ArrayLike, y: ArrayLike) -> tuple[ArrayLike, ArrayLike]:
        return X, y

    def _checked_rows(self, X: ArrayLike) -> Array:
        rows = matrix("X", X)
        if rows.shape[1] != self.n_features_in_:
            raise ValueError(f"X has {rows.shape[1]} features, the model {self.n_features_in_}")
        return rows

    def _grid(self) -> Grid:
        beta, ridge, loss = self.beta, self.ridge, self.loss
        if loss not in ("auto", *SOLVERS):
            raise ValueError(f"loss must be 'auto', 'squared' or 'logistic', got {loss!r}")
        if not (beta in ("auto", None) or (isinstance(beta, Real) and 0 <= float(beta) < np.inf)):
            raise ValueError(f"beta must be 'auto', None or a number of at least 0, got {beta!r}")
        if not (ridge == "auto" or (isinstance(ridge, Real) and 0 < float(ridge) < np.inf)):
            raise ValueError(f"ridge must be 'auto' or a number above 0, got {ridge!r}")
        if self.propagate not in (True, False):
            raise ValueError(f"propagate must be True or False, got {self.propagate!r}")
        return Grid(
            tuple(SOLVERS) if loss == "auto" else (loss,),
            BETAS if beta == "auto" else (None if beta is None else float(beta),),
            RIDGES if ridge == "auto" else (float(ridge),),
        )
