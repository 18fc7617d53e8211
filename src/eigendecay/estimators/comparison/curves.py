"""Predicted beside observed learning curves, for any kernel, before and after PMP."""

import sys
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from rich.console import Console
from rich.progress import track

from eigendecay.arrays import IntArray, feature_matrix, nonnegative
from eigendecay.estimators.comparison.folds import FOLDS, Experiment
from eigendecay.estimators.comparison.inputs import (
    ask_if_gram,
    feature_rows,
    gram_rows,
    targets,
    warn_if_gram,
)
from eigendecay.estimators.comparison.kernels import LINEAR, PRECOMPUTED, KernelChoice, choices
from eigendecay.estimators.comparison.measuring import Plan, combined, measurements
from eigendecay.estimators.comparison.repeats import without_repeats
from eigendecay.estimators.comparison.results import Curves
from eigendecay.sim.ridge import checked_sizes

MIN_ROWS = 40
USUAL_ROWS = 16_000
USUAL_KERNEL_ROWS = 4000  # A kernel's cost grows as the cube of the rows.
USUAL_BETAS = (0.0, 1.0, 2.0)


def compare_curves(
    X: ArrayLike,
    y: ArrayLike,
    sizes: ArrayLike | None = None,
    *,
    betas: Sequence[float] | None = None,
    ridge: float | None = None,
    repeats: int = 8,
    seed: int = 0,
    X_unlabeled: ArrayLike | None = None,
    missing_label: object = None,
    keep_outliers: bool = False,
    kernel: KernelChoice | Sequence[KernelChoice] | None = None,
    standardize: bool = True,
    progress: bool = False,
) -> list[Curves]:
    """Predicted and observed learning curves of ridge regression, before and after PMP.

    ``y`` holds classes, or real targets if it has fractions or several columns. The rows are cut
    into four folds, and each takes a turn as the test set. Of the other three, one fits PMP (with
    ``X_unlabeled``) and two give the prediction and the ``repeats`` training subsets of each size.
    So ``sizes`` reach half the rows. By default the theory picks each ridge.

    ``kernel`` is ``"linear"`` (the default), ``"rbf"``, ``"laplace"``, ``"ntk"``, ``"nngp"``, a
    function from two sets of rows to their Gram matrix, or a list of these. A number after a colon
    sets the bandwidth or the depth, as in ``"rbf:2.5"`` and ``"ntk:3"``. With ``"precomputed"``,
    ``X`` is a Gram matrix and is used as given. Otherwise its columns are first standardised,
    unless ``standardize`` is false.

    The result has a ``Curves`` for each kernel, followed by one for each of PMP's exponents in
    ``betas``. Those are 0, 1 and 2 by default, or none if a kernel is named. Rows without a label,
    as ``PMPClassifier.fit`` reads ``missing_label``, count as unlabelled. Unless ``keep_outliers``,
    rows far from all others are left out, and an ``OutlierWarning`` names them. At a positive
    ridge, so are repeated rows of continuous features, if they are over 1% of the labelled rows.
    ``progress`` shows a bar, if standard error is a terminal.
    """
    kernels = choices(kernel)
    betas = (USUAL_BETAS if kernel is None else ()) if betas is None else betas
    nonnegative("beta", betas)
    if kernel is None:
        ask_if_gram("X", feature_matrix("X", X), "kernel={!r}")
    if kernels == [PRECOMPUTED]:
        rows, standardize = gram_rows(X, y, X_unlabeled, missing_label, keep_outliers), False
    else:
        rows = feature_rows(X, y, X_unlabeled, missing_label, keep_outliers)
        if LINEAR not in kernels:
            warn_if_gram(rows.X)
        if ridge != 0:  # At ridge 0 a kernel refuses duplicates, and names them.
            rows = replace(rows, labelled=without_repeats(rows.X, rows.labelled))
    usual = USUAL_ROWS if kernels == [LINEAR] else USUAL_KERNEL_ROWS
    counts = _checked_sizes(sizes, len(rows.labelled), usual, ridge, repeats)

    rng = np.random.default_rng(seed)
    used = rng.permutation(rows.labelled)[: max(usual, 2 * int(counts[-1]) + 2)]
    parts = used[: len(used) // FOLDS * FOLDS].reshape(FOLDS, -1)
    Y, classes = targets(rows.labels[parts.ravel()])
    # Every kernel and exponent gets the same subsets.
    plan = Plan(counts, ridge, int(repeats), classes, rng.integers(2**32, size=FOLDS))
    experiment = Experiment(
        replace(rows, unlabelled=rng.permutation(rows.unlabelled)),
        parts,
        Y.reshape(*parts.shape, -1),
        betas,
        standardize,
        ridge,
        # Class labels are noisy and the theory's ridge is not tiny, so float32 loses nothing.
        precision=np.float32 if classes and standardize and ridge is None else np.float64,
    )
    variants = experiment.variants(kernels)
    steps = measurements(experiment, kernels, plan)
    if progress and sys.stderr.isatty():
        total, console = FOLDS * len(variants), Console(stderr=True)
        steps = iter(track(steps, "curves", total, console=console, transient=True))
    found = list(steps)
    return [combined(*v, counts, found[i :: len(variants)]) for i, v in enumerate(variants)]


def _checked_sizes(
    sizes: ArrayLike | None, rows: int, usual: int, ridge: float | None, repeats: int
) -> IntArray:
    if rows < MIN_ROWS:
        raise ValueError(f"curves need at least {MIN_ROWS} labelled rows, got {rows}")
    if sizes is None:
        sizes = np.geomspace(10, min(rows, usual) // FOLDS * 2, 12).round()
    counts = np.unique(checked_sizes(sizes, ridge or 0.0, repeats))
    if counts[0] < 1 or counts[-1] > rows // FOLDS * 2:
        raise ValueError(f"sizes must be from 1 to {rows // FOLDS * 2}, half the labelled rows")
    return counts
