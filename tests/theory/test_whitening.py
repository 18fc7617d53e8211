import numpy as np
import pytest

from eigendecay.theory import barlow_loss, cross_correlation, whitening_bound


@pytest.mark.parametrize("views", ["independent", "averaged", "identical"])
def test_the_whitening_bound_at_its_extremes(views):
    variances = [1.0, 3.0, 2.0]
    np.testing.assert_array_equal(whitening_bound(0, 1, variances, views), [[3, 2, 1]] * 2)
    vacuous = whitening_bound(1e6, 1, variances, views)
    np.testing.assert_array_equal(vacuous, [[0, 0, 0], [9, 6, 3]])
    assert whitening_bound(0.25, 1, [2.0], views).upper == 2


def test_the_default_bound_holds_sampled_views_that_the_printed_one_misses():
    rng, d, share = np.random.default_rng(0), 16, 1 / 8
    signal = np.sqrt(1 - share) * rng.standard_normal((100_000, d))
    first, second = (signal + np.sqrt(share) * rng.standard_normal((len(signal), 1)) for _ in "12")
    loss = barlow_loss(cross_correlation(first, second), rho=1)
    top = np.linalg.eigvalsh(np.corrcoef(first.T))[-1]
    assert np.sqrt(1 + loss) < 2.8 < top < whitening_bound(loss, 1, np.ones(d)).upper[0]


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_correlation_of_features_of_any_scale(scale):
    first, second = np.random.default_rng(0).normal(size=(2, 20, 3))
    expected = np.corrcoef(first.T, second.T)[:3, 3:]
    np.testing.assert_allclose(cross_correlation(scale * first, second), expected)
