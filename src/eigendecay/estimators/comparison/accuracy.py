"""The accuracy that the learning-curve theory implies for a ridge classifier."""

import numpy as np

from eigendecay.arrays import FloatArray, IntArray
from eigendecay.estimators.task.record import Task, predict
from eigendecay.estimators.task.sample import Sample
from eigendecay.theory.leave_one_out import left_out_residuals, shares

MAX_SCORED_ROWS = 1000
DRAWN_ROWS = 500  # Small subsets differ most, so each size gets enough draws for this many rows.
MOST_DRAWS = 12


def predicted_accuracy(
    sample: Sample,
    task: Task,
    prior: FloatArray,
    sizes: IntArray,
    ridge: float,
    rng: np.random.Generator,
) -> FloatArray:
    """Accuracy at each size, for targets that are one-hot labels minus ``prior``.

    The theory gives the mean predictor at each size, and the variance around it. Gaussian noise of
    that variance is far too hopeful: a row's scores depend on whether its own class and its
    neighbours were drawn. So the variance takes the shape of a sum of ``S`` rows' first-order
    influences, and only what that leaves over is Gaussian. No subset is fitted.
    """
    modes, targets = (np.asarray(a, np.float32) for a in (sample.modes, sample.targets))
    n, scored = len(modes), slice(MAX_SCORED_ROWS)
    truth = (targets[scored] + prior).argmax(axis=1)
    (error, z), (grid, grid_z) = predict(task, sizes, ridge), sample.ridges
    zeta = np.interp(z, grid_z, grid)
    all_learnt, squares = shares(sample.eigenvalues, zeta).astype(np.float32), np.square(modes)
    leverages, reaches = all_learnt @ squares.T / n, np.square(all_learnt) @ squares[scored].T
    del squares
    residuals = left_out_residuals(sample.eigenvalues, modes, targets, zeta)

    accuracy = np.empty(len(sizes))
    for i, (S, left_out) in enumerate(zip(sizes.tolist(), residuals, strict=True)):
        learnt, leverage, reach = all_learnt[i], leverages[i], reaches[i]
        centre = (targets - left_out)[scored] + prior.astype(np.float32)
        variance = float(np.clip(error[i] - np.square(left_out).sum() / n, 0, 1e6))

        draws = min(1 + DRAWN_ROWS // S, MOST_DRAWS)
        chosen = np.array([rng.choice(n, S, replace=False) for _ in range(draws)])
        pulls = np.array([left_out[rows].T @ modes[rows] for rows in chosen]) / np.float32(S)
        pulls = learnt * (pulls - left_out.T @ modes / n)
        swing = np.tensordot(modes[scored], pulls, (1, 2))  # (rows, draws, classes)
        # A test row is never among the training rows, so take its own influence back out.
        own = np.full((draws, n), -1.0, np.float32)
        np.put_along_axis(own, chosen, n / S - 1, axis=1)
        swing -= (own * leverage).T[scored, :, None] * left_out[scored, None]

        first_order = float(np.square(swing).sum()) / (draws * len(truth))
        rest = np.sqrt(max(variance - first_order, 0) / len(prior) * reach / reach.mean())
        swing *= np.sqrt(variance / first_order) if variance < first_order else 1
        swing += (centre + rest[:, None] * rng.standard_normal(centre.shape, np.float32))[:, None]
        accuracy[i] = np.mean(swing.argmax(axis=2) == truth[:, None])
    return accuracy
