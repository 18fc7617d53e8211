import numpy as np
import pytest

from eigendecay.theory import error_ratio, late_error, learning_curve


@pytest.mark.parametrize("M", [2, 30, 10_000])
def test_the_family_with_no_dip_has_none_numerically(M):
    first, sizes = np.append(np.full(M, 2.0), 2 / M), np.geomspace(1e-2, 1e9, 200)
    ratio = error_ratio(first, first**2, [1], [1])
    curves = learning_curve(first, first**2, sizes).error / learning_curve([1], [1], sizes).error
    assert not ratio.from_below
    assert curves.min() > ratio.limit == pytest.approx(M + 1)


def test_a_spectrum_that_spans_hundreds_of_decades():
    limit, correction = late_error([1, 1e-200, 1e-250], [1, 1e-300, 0], ridge=1)
    assert (limit, correction) == pytest.approx((1e100, -2e200))


def test_outputs_add():
    assert late_error([2, 1], [[1, 2], [3, 4]]) == late_error([2, 1], [3, 7])
