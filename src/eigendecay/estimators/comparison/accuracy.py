"""The accuracy that the learning-curve theory implies for a ridge classifier."""

import numpy as np

from eigendecay.arrays import FloatArray, IntArray
from eigendecay.estimators.task import Sample, Task
from eigendecay.theory.curves import learning_curve

MAX_SCORED_ROWS = 1000


def predicted_accuracy(
    sample: Sample,
    task: Task,
    prior: FloatArray,
    sizes: IntArray,
    ridge: float,
    rng: np.random.Generator,
    draws: int = 12,
) -> FloatArray:
    """Accuracy at each size, for targets that are one-hot labels minus ``prior``.

    The theory gives the mean predictor at each size, and the variance around it. Gaussian noise of
    that variance is far too hopeful: a row's scores depend on whether its own class and its
    neighbours were drawn. So the variance takes the shape of a sum of ``S`` rows' first-order
    influences, and only what that leaves over is Gaussian. No subset is fitted.
    """
    modes, targets = sample.modes.astype(np.float32), sample.targets.astype(np.float32)
    n = len(modes)
    scored = slice(MAX_SCORED_ROWS)
    truth = (targets[scored] + prior).argmax(axis=1)
    curve = learning_curve(task.eigenvalues, task.target_power, sizes, ridge, task.noise)
    zeta, z = sample.equivalent_ridges()
    shares = sample.learnt(np.interp((ridge + curve.t) / sizes, z, zeta)).astype(np.float32)
    squares, weights = np.square(modes), sample.weights.astype(np.float32)
    leverages, reaches = shares @ squares.T / n, np.square(shares) @ squares[scored].T

    accuracy = np.empty(len(sizes))
    for i, S in enumerate(sizes):
        learnt, leverage, reach = shares[i], leverages[i], reaches[i]
        fitted = modes @ (learnt[:, None] * weights)
        left_out = (targets - fitted) / (1 - leverage[:, None])
        centre = (targets - left_out)[scored] + prior.astype(np.float32)
        variance = np.clip(curve.error[i] + task.noise - np.square(left_out).sum() / n, 0, 1e6)

        chosen = np.array([rng.choice(n, S, replace=False) for _ in range(draws)])
        pulls = np.array([modes[rows].T @ left_out[rows] for rows in chosen]) / np.float32(S)
        pulls = learnt[:, None] * (pulls - modes.T @ left_out / n)
        swing = np.tensordot(modes[scored], pulls, (1, 1))  # (rows, draws, classes)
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
