import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import entropy
from sklearn.linear_model import LinearRegression

from eigendecay.theory import fit_power_law, nesum, power_law, rankme


@pytest.mark.parametrize("d", [2, 39, 40, 2048])
@pytest.mark.parametrize("beta", [0.0, 0.5, 4.0])
def test_an_exact_power_law_is_recovered(d, beta):
    fit = fit_power_law(3 * power_law(d, beta))
    assert_allclose([fit.beta, fit.r2, fit.a, fit.b], [beta, 1, 3, 3], atol=1e-9)


def test_the_fit_skips_the_head_and_the_droop_but_the_constants_cover_them():
    values = power_law(200, 1.0)
    values[:5] *= 4
    values[150:] /= 10
    fit = fit_power_law([*values, 0.0])
    assert (fit.first, fit.last) == (10, 100)
    assert_allclose([fit.beta, fit.a, fit.b], [1, 0.1, 4])

    x, y, weights = np.log(np.arange(1, 201)), np.log(values), power_law(200, 1.0)
    line = LinearRegression().fit(x[:, None], y, weights)
    whole = fit_power_law(values, first=1, last=200)
    assert_allclose([whole.beta, whole.r2], [-line.coef_[0], line.score(x[:, None], y, weights)])


def test_collapse():
    assert (nesum([0, 0]), rankme([0, 0])) == (0, 0)
    assert (nesum([5, 0]), rankme([5, 0]), fit_power_law([5, 0]).beta) == (1, 1, np.inf)
    assert np.isnan(fit_power_law([0, 0]).beta)


def test_rankme_never_exceeds_the_dimension():
    for d in range(1, 200):
        assert d - 1e-9 < rankme(np.ones(d)) <= d


@pytest.mark.parametrize("scale", [1e-300, 1e308])
def test_the_measures_ignore_order_and_scale(scale):
    values = power_law(50, 1)
    shuffled = scale * np.random.default_rng(0).permutation(values)
    assert_allclose([nesum(shuffled), rankme(shuffled)], [nesum(values), rankme(values)])
    assert_allclose(fit_power_law(shuffled).beta, 1)


def test_nesum_and_rankme_equal_their_definitions():
    values = power_law(48, 1.3)
    assert_allclose([nesum(values), rankme(values)], [values.sum(), np.exp(entropy(values))])
