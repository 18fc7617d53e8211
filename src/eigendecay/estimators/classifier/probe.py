"""A linear probe on PMP features that tunes itself, from one label a class upwards."""

from dataclasses import asdict
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import Array, FloatArray, matrix, row_blocks
from eigendecay.estimators.classifier import model_file
from eigendecay.estimators.classifier.calibration import sharpness, softmax
from eigendecay.estimators.classifier.folds import fingerprints, training_folds
from eigendecay.estimators.classifier.graph import Graph, Votes
from eigendecay.estimators.classifier.labels import checked_examples, encode_labels
from eigendecay.estimators.classifier.pool import Pool, pool_for, standardised
from eigendecay.estimators.classifier.search import BETAS, RIDGES, Head, Problem, Search, share_of
from eigendecay.estimators.classifier.solvers import SOLVERS
from eigendecay.estimators.selection import Candidate, Selection, explain
from eigendecay.estimators.spectrum.covariance import Spectrum
from eigendecay.estimators.spectrum.mapping import mapped
from eigendecay.estimators.threads import threads_for

SETTINGS = ("beta", "loss", "propagate", "ridge")


class Probe:
    """All of ``PMPClassifier`` but scikit-learn, which takes longer to import than most fits."""

    feature_names_in_: Array

    def __init__(
        self,
        beta: float | str | None = "auto",
        ridge: float | str = "auto",
        loss: str = "auto",
        propagate: bool = False,
    ) -> None:
        self.beta = beta
        self.ridge = ridge
        self.loss = loss
        self.propagate = propagate

    def fit(
        self, X: ArrayLike, y: ArrayLike, X_unlabeled: ArrayLike | Pool | Spectrum | None = None
    ) -> Self:
        """Learn from labelled rows and from a pool, which may include them or not.

        A ``Pool`` gives the same result as its rows, and saves time over many fits. A
        ``Spectrum`` has no rows to serve as neighbours, so it gains less.
        """
        settings = self._settings()
        given, targets = self._labelled(X, y)
        classes, labels = encode_labels(targets)
        pool = pool_for(given, getattr(self, "feature_names_in_", ()), X_unlabeled)
        if self.propagate and isinstance(pool, Spectrum):
            raise ValueError("propagate=True needs the pool's rows, and a Spectrum has none")
        spectrum = pool if isinstance(pool, Spectrum) else pool.spectrum
        axes = spectrum.directions.astype(np.float32)
        if not spectrum.rank:
            raise ValueError("every feature is constant, so nothing tells the classes apart")
        # C classes span up to C - 1 directions. The paper's 10 serves where they are few.
        base_rank = max(10, min(len(classes) // 2, spectrum.rank // 8))
        rows = standardised(spectrum, given)
        near = pool.surroundings(rows, len(classes), base_rank) if isinstance(pool, Pool) else None
        problem = Problem(
            rows @ axes,
            None if near is None else near @ axes,
            labels,
            len(classes),
            training_folds(labels, fingerprints(rows)),
            spectrum,
            base_rank,
        )
        with threads_for(problem.rows, len(classes)):
            search = Search(problem, *settings)
            head, chosen, shares = search.blend()
        head = Head(head.weights @ axes.T, head.intercept, head.held_out)
        truth, graph_share, votes = problem.truth, 0.0, None
        if self.propagate and isinstance(pool, Pool):
            graph = pool.kept(("graph", base_rank), lambda: Graph(pool, base_rank))
            with threads_for(graph.nodes, len(classes)):
                other = graph.head(problem, rows, chosen, shares)
            if graph_share := share_of(head.held_out, other.held_out, truth, 0.8):
                head, other = head * (1 - graph_share), other * graph_share
                factor = sharpness(head.held_out + other.held_out, truth) if len(truth) else 1.0
                own, votes = graph.split(other * factor)
                head = (head + Head(own / factor, other.intercept, other.held_out)) * factor

        coef = head.weights * spectrum.scaling
        intercept = head.intercept - coef @ spectrum.mean
        if len(classes) == 2:
            coef, intercept = np.diff(coef, axis=0), np.diff(intercept)
        self.classes_, self.coef_, self.intercept_, self._votes = classes, coef, intercept, votes
        self.eigenvalues_, self.base_rank_ = spectrum.eigenvalues, base_rank
        accuracy = float(np.mean(head.held_out.argmax(axis=0) == truth)) if len(truth) else None
        tried = tuple(search.candidates)
        reason = explain(chosen, shares, graph_share, len(tried), len(truth), accuracy)
        self._record(Selection(reason, chosen, shares, graph_share, len(truth), accuracy, tried))
        return self

    def decision_function(self, X: ArrayLike) -> FloatArray:
        """Logits (rows, classes), or with two classes the log odds of the second."""
        rows = self._new(X)
        out = mapped(rows, [self.coef_.T])
        out += self.intercept_
        if self._votes is not None:
            for block in row_blocks(rows, 2**20):
                votes = self._votes(rows[block])
                out[block] += np.diff(votes) if len(self.classes_) == 2 else votes
        return out[:, 0] if len(self.classes_) == 2 else out

    def predict_proba(self, X: ArrayLike) -> FloatArray:
        return softmax(self._logits(X), axis=1)

    def predict(self, X: ArrayLike) -> Array:
        best = self._logits(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model, atomically and without pickle."""
        header = {
            "params": {name: getattr(self, name) for name in SETTINGS},
            "base_rank": self.base_rank_,
            "selection": asdict(self.selection_),
        }
        arrays = {"coef": self.coef_, "intercept": self.intercept_}
        arrays["eigenvalues"] = self.eigenvalues_
        if self.classes_.dtype == object:
            header["classes"] = self.classes_.tolist()
        else:
            arrays["classes"] = self.classes_
        if hasattr(self, "feature_names_in_"):
            header["feature_names"] = self.feature_names_in_.tolist()
        if self._votes is not None:
            arrays |= {f"graph_{name}": value for name, value in vars(self._votes).items()}
        model_file.write(Path(path), header, arrays)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a model that ``save`` wrote. A damaged or foreign file raises ``ValueError``."""
        with model_file.reading(Path(path)) as (header, arrays):
            model = cls(**header["params"])
            listed = header.get("classes")
            model.classes_ = arrays["classes"] if listed is None else np.array(listed, object)
            (classes,), (width,) = model.classes_.shape, arrays["eigenvalues"].shape
            outputs = 1 if classes == 2 else classes
            model.n_features_in_, model.base_rank_ = width, header["base_rank"]
            model.eigenvalues_ = model_file.checked(arrays, "eigenvalues", width)
            model.coef_ = model_file.checked(arrays, "coef", outputs, width)
            model.intercept_ = model_file.checked(arrays, "intercept", outputs)
            if "feature_names" in header:
                model.feature_names_in_ = np.array(header["feature_names"], object).reshape(width)
            record = header["selection"]
            for key in ("chosen", "candidates"):
                record[key] = tuple(Candidate(**fields) for fields in record[key])
            model._record(Selection(**record | {"shares": tuple(record["shares"])}))
            model._votes = None
            if model.selection_.graph_share:
                nodes, rank = arrays["graph_points"].shape
                model._votes = Votes(
                    model_file.checked(arrays, "graph_mean", width),
                    model_file.checked(arrays, "graph_lens", width, rank),
                    model_file.checked(arrays, "graph_points", nodes, rank),
                    model_file.checked(arrays, "graph_balance", nodes),
                    model_file.checked(arrays, "graph_logits", nodes, classes),
                )
        return model

    def _labelled(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
        rows, targets = checked_examples(X, y)
        self.n_features_in_ = rows.shape[1]
        return rows, targets

    def _new(self, X: ArrayLike) -> Array:
        rows = matrix("X", X)
        if rows.shape[1] != self.n_features_in_:
            raise ValueError(f"X has {rows.shape[1]} features, the model {self.n_features_in_}")
        return rows

    def _logits(self, X: ArrayLike) -> FloatArray:
        scores = self.decision_function(X)
        return scores if scores.ndim == 2 else np.column_stack([np.zeros_like(scores), scores])

    def _record(self, selection: Selection) -> None:
        self.selection_, best = selection, selection.chosen[0]
        self.beta_, self.ridge_, self.loss_ = best.beta, best.ridge, best.loss

    def _settings(self) -> tuple[Any, Any, Any]:
        """The losses, exponents and ridges to search."""
        beta, ridge, loss = self.beta, self.ridge, self.loss
        if loss not in ("auto", *SOLVERS):
            raise ValueError(f"loss must be 'auto', 'squared' or 'logistic', got {loss!r}")
        if not (beta in ("auto", None) or (isinstance(beta, Real) and 0 <= float(beta) < np.inf)):
            raise ValueError(f"beta must be 'auto', None or a number of at least 0, got {beta!r}")
        if not (ridge == "auto" or (isinstance(ridge, Real) and 0 < float(ridge) < np.inf)):
            raise ValueError(f"ridge must be 'auto' or a number above 0, got {ridge!r}")
        if self.propagate not in (True, False):
            raise ValueError(f"propagate must be True or False, got {self.propagate!r}")
        return (
            tuple(SOLVERS) if loss == "auto" else (loss,),
            BETAS if beta == "auto" else (None if beta is None else float(beta),),
            RIDGES if ridge == "auto" else (float(ridge),),
        )
