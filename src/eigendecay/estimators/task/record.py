"""A task, and the error that the theory predicts for it."""

from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from eigendecay.arrays import FloatArray, nonnegative, untensored
from eigendecay.estimators.task.gram import check_definite, duplicates, refuse_duplicates, symmetric
from eigendecay.estimators.task.leverage import Correction, few_rows_factor
from eigendecay.estimators.task.population import fitted_spectrum, fitted_target
from eigendecay.estimators.task.sample import Sample
from eigendecay.theory.checks import number, reals
from eigendecay.theory.curves import learning_curve
from eigendecay.theory.leave_one_out import leave_one_out

LEAST_ROWS = 10
REACH = 10  # times the sample's rows


@dataclass(frozen=True)
class Task:
    """The ``eigenvalues``, each mode's ``target_power``, and the ``noise`` that none explains.

    A kernel has endless modes. ``tail`` is the trace of those too small to list, which acts as
    more ridge; their power counts as noise. A task estimated from a sample predicts up to
    ``largest_size``, and corrects the theory's curve for rows of unequal leverage.
    """

    eigenvalues: FloatArray
    target_power: FloatArray
    noise: float
    tail: float = 0.0
    largest_size: float = np.inf
    _correction: Correction | None = field(default=None, repr=False)
    _duplicates: tuple[int, int] | None = field(default=None, repr=False)

    @staticmethod
    def from_kernel(K: ArrayLike, Y: ArrayLike) -> "Task":
        """Estimate the task from a Gram matrix (rows, rows) and real targets.

        ``Y`` is (rows,) or (rows, outputs): give classes as one-hot rows. Both are used as given,
        with no centring and no intercept. The rows must be a random sample. ``K`` must be
        symmetric and positive semi-definite up to rounding. The task predicts up to ten times
        the rows.

        >>> X = np.random.default_rng(0).normal(size=(500, 5))
        >>> task = Task.from_kernel(X @ X.T, X[:, 0])
        >>> task.error([0, 1000], ridge=1.0).round(1)
        array([1., 0.])
        """
        K, given = symmetric("K", K), np.asarray(untensored(Y))
        targets = reals("Y", given[:, None] if given.ndim == 1 else given)
        if len(targets) != len(K):
            raise ValueError(f"K has {len(K)} rows but Y has {len(targets)}")
        if len(K) < LEAST_ROWS:
            raise ValueError(f"a task needs at least {LEAST_ROWS} rows, got {len(K)}")
        check_definite("K", K)
        task = estimate(Sample.of_gram(K, targets))
        return replace(task, _duplicates=duplicates(K))

    def error(self, sizes: ArrayLike, ridge: float) -> FloatArray:
        """The predicted squared error on fresh rows, summed over outputs, with their noise.

        ``sizes`` count training rows, and ``ridge`` is added to their Gram matrix's diagonal.
        """
        return predict(self, sizes, ridge)[0]

    def best_ridge(self, sizes: ArrayLike) -> float:
        """The one ridge with the lowest predicted log error on average over ``sizes``."""
        ridges = (self.eigenvalues.sum() + self.tail) * np.geomspace(1e-4, 1e2, 31)
        cost = cache(lambda i: np.log(self.error(sizes, float(ridges[i]))).mean())
        rough = min(range(0, len(ridges), 3), key=cost)
        return float(ridges[min(range(len(ridges))[max(rough - 2, 0) : rough + 3], key=cost)])


def estimate(sample: Sample) -> Task:
    """The task that has the sample's degrees of freedom and leave-one-out error at every ridge."""
    if not sample.targets.any():
        raise ValueError("the targets are all zero, so there is nothing to learn")
    (zeta, z), n = sample.ridges, len(sample.modes)
    rows = leave_one_out(sample.eigenvalues, sample.modes, sample.targets, zeta)
    modes = fitted_spectrum(sample)
    df, df2 = modes.degrees(z)
    power = fitted_target(sample, modes, rows.error.mean(axis=1) * (1 - df2 / n).clip(1e-3))
    return Task(
        eigenvalues=np.repeat(modes.values, modes.counts),
        target_power=np.repeat(power[:-1] / modes.counts, modes.counts),
        noise=float(power[-1]),
        tail=modes.tail,
        largest_size=REACH * n if sample.hides_modes or np.isinf(sample.dimension) else np.inf,
        _correction=Correction.measure(rows, z, df, df2, modes.unlearnt(z) @ power),
    )


def predict(task: Task, sizes: ArrayLike, ridge: float) -> tuple[FloatArray, FloatArray]:
    """The error at each size, and the effective ridge ``z = (ridge + t) / size``."""
    ridge = number("ridge", ridge)
    refuse_duplicates(task._duplicates, ridge)
    if (largest := nonnegative("sizes", sizes).max(initial=0)) > task.largest_size:
        raise ValueError(
            f"size {largest:,.0f} is too far past the sample, which supports sizes up to "
            f"{task.largest_size:,.0f} ({REACH} times its rows): estimate from more rows"
        )
    total = ridge + task.tail
    curve = learning_curve(task.eigenvalues, task.target_power, sizes, total, task.noise)
    kappa, counts = total + curve.t, np.maximum(curve.sizes, 1e-30)
    error, z = curve.error + task.noise, kappa / counts
    if task._correction:
        load = np.divide(kappa - ridge, kappa, out=len(task.eigenvalues) / counts, where=kappa > 0)
        g = np.divide(curve.sizes * curve.gamma, kappa**2, out=load.copy(), where=kappa > 0)
        error *= task._correction.at(z, load) * few_rows_factor(counts, load, g)
    return error, z
