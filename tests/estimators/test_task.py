import numpy as np
import pytest
from numpy.testing import assert_allclose

from eigendecay.cli.demo import DEMO_FILE
from eigendecay.estimators.task import Task
from eigendecay.estimators.task.record import estimate
from eigendecay.estimators.task.sample import Sample
from eigendecay.theory import laplace_kernel, learning_curve, power_law, rbf_kernel

RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(60, 8)), RNG.normal(size=(60, 2))
K = rbf_kernel(X, bandwidth=3)


def gaussian_rows(task, rows, outputs=40):
    rng = np.random.default_rng(0)
    modes = rng.normal(size=(rows, len(task.eigenvalues)))
    signs = rng.choice([-1, 1], (modes.shape[1], outputs))
    targets = modes @ (np.sqrt(task.target_power)[:, None] * signs)
    targets += np.sqrt(task.noise) * rng.normal(size=targets.shape)
    return modes * np.sqrt(task.eigenvalues), targets / np.sqrt(outputs)


def fitted_error(gram, targets, train, test, ridge):
    duals = np.linalg.solve(gram[train, train] + ridge * np.eye(len(gram[train])), targets[train])
    return np.square(gram[test, train] @ duals - targets[test]).sum(axis=1).mean()


@pytest.mark.parametrize("rows", [150, 300, 900])
def test_the_estimate_gives_the_true_tasks_curve_whether_rows_or_features_are_more(rows):
    truth = Task(power_law(300, 1), power_law(300, 1.5), noise=1.0)
    found = estimate(Sample.of_features(*gaussian_rows(truth, rows)))
    sizes = [10, 50, rows]
    assert_allclose(found.error(sizes, 1.0), truth.error(sizes, 1.0), rtol=0.05)
    if rows > 300:
        assert found.noise == pytest.approx(1.0, rel=0.05)
        assert found.target_power[150:].sum() < 2 * truth.target_power[150:].sum()


def test_power_laws_are_followed_past_the_sample():
    truth = Task(power_law(6000, 1.3), power_law(6000, 1.4), noise=0.1)
    features, targets = gaussian_rows(truth, 300)
    found, sizes = Task.from_kernel(features @ features.T, targets), [10, 100, 300, 900]
    assert_allclose(found.error(sizes, 0.05), truth.error(sizes, 0.05), rtol=0.06)
    assert found.eigenvalues.sum() + found.tail == pytest.approx(truth.eigenvalues.sum(), rel=0.1)
    by_hand = learning_curve(found.eigenvalues, found.target_power, sizes, found.tail, found.noise)
    assert_allclose(by_hand.error + found.noise, found.error(sizes, 0), rtol=0.05)


@pytest.mark.parametrize("copies", [0, 2])
def test_a_kernel_on_real_embeddings_is_predicted_even_with_a_few_duplicates(copies):
    with np.load(DEMO_FILE) as file:
        rows, targets = file["X"][:1600].astype(float), np.eye(10)[file["y"][:1600]]
    rows[:copies], targets[:copies] = rows[copies : 2 * copies], targets[copies : 2 * copies]
    gram, sample = laplace_kernel(rows, bandwidth=60), slice(400)
    predicted = Task.from_kernel(gram[sample, sample], targets[sample]).error([100, 1200], 0.01)
    few = [
        fitted_error(gram, targets, slice(a, a + 100), sample, 0.01) for a in range(400, 1600, 100)
    ]
    many = fitted_error(gram, targets, slice(400, 1600), sample, 0.01)
    assert_allclose(predicted, [np.mean(few), many], rtol=0.08)


def test_rows_of_unequal_length_are_predicted_at_the_samples_own_size():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(200, 80)) * rng.lognormal(sigma=0.7, size=(200, 1))
    gram, targets = rows @ rows.T, np.sign(rows[:, :5])
    inverse = np.linalg.inv(gram + 5 * np.eye(200))
    left_out = np.square(inverse @ targets / inverse.diagonal()[:, None]).sum(axis=1).mean()
    assert Task.from_kernel(gram, targets).error(200, 5) == pytest.approx(left_out, rel=0.03)


def test_features_and_their_gram_matrix_give_one_task():
    features, gram = estimate(Sample.of_features(X, Y)), Task.from_kernel(X @ X.T, Y)
    assert_allclose(features.error([3, 30, 300], 0.5), gram.error([3, 30, 300], 0.5), rtol=1e-6)


def test_targets_without_noise_are_given_none():
    assert Task.from_kernel(X @ X.T, X[:, 0]).noise < 1e-12


def test_a_kernel_that_tells_all_rows_apart_learns_nothing():
    found = Task.from_kernel(np.eye(60), Y).error([0, 30, 600], 0)
    assert_allclose(found, np.square(Y).sum(axis=1).mean(), rtol=0.02)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_rounding_is_no_reason_to_refuse(dtype):
    exact, rounded = (Task.from_kernel(G, Y) for G in (X @ X.T, (X @ X.T).astype(dtype)))
    assert_allclose(rounded.error([5, 60], 1.0), exact.error([5, 60], 1.0), rtol=0.02)


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_units_do_not_matter(scale):
    found = Task.from_kernel(K * scale, Y * scale).error([5, 100], 0.1 * scale) / scale**2
    assert_allclose(found, Task.from_kernel(K, Y).error([5, 100], 0.1), rtol=1e-4)


@pytest.mark.parametrize("noise", [0, 0.01, 1, 1e4])
def test_the_coarse_search_finds_the_best_ridge_of_the_grid(noise):
    task, sizes = Task(power_law(200, 1), power_law(200, 2), noise), [10, 100, 1000]
    ridges = task.eigenvalues.sum() * np.geomspace(1e-4, 1e2, 31)
    costs = [np.log(task.error(sizes, ridge)).mean() for ridge in ridges]
    assert task.best_ridge(sizes) == ridges[np.argmin(costs)]


@pytest.mark.parametrize(
    ("gram", "targets", "message"),
    [
        (X, Y, r"square Gram matrix, got shape \(60, 8\)"),
        (K + 0.01 * np.eye(60, k=3), Y, r"not symmetric.*\[\d+, \d+\]"),
        (1 - K, Y, "not positive semi-definite"),
        (K - 0.2 * np.eye(60), Y, "not positive semi-definite"),
        (K * np.nan, Y, "K has NaN"),
        (K * 0, Y, "K is zero"),
        (K, Y[1:], "60 rows but Y has 59"),
        (K, Y * 0, "all zero"),
        (K, ["cat"] * 60, "real numbers"),
        (K[:5, :5], Y[:5], "at least 10 rows"),
    ],
)
def test_bad_input_is_named(gram, targets, message):
    with pytest.raises(ValueError, match=message):
        Task.from_kernel(gram, targets)


def test_duplicates_need_a_ridge():
    task = Task.from_kernel(rbf_kernel(X[[*range(59), 7]], bandwidth=3), Y)
    assert np.isfinite(task.error(50, 0.1))
    with pytest.raises(ValueError, match=r"rows 7 and 59 .* are duplicates"):
        task.error(50, 0)


def test_a_size_far_past_the_sample_is_refused_unless_it_saw_every_mode():
    with pytest.raises(ValueError, match="supports sizes up to 600"):
        Task.from_kernel(K, Y).error([10, 601], 1.0)
    assert np.isfinite(estimate(Sample.of_features(X, Y)).error(1e6, 1.0))
