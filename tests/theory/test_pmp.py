import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from eigendecay.theory import pmp_gains, pmp_matrix, pmp_spectrum


def test_each_eigenvalue_keeps_its_place_and_the_input_is_untouched():
    given = np.array([1.0, 0, 8, 2, 4])
    assert_allclose(pmp_spectrum(given, 1, base_rank=2), [2, 0, 8, 8 / 3, 4])
    assert_allclose(pmp_gains(given, 1, base_rank=2) ** 2, [2, 0, 1, 4 / 3, 1])
    assert_array_equal(given, [1, 0, 8, 2, 4])


def test_the_matrix_takes_what_eigh_gives():
    X = np.random.default_rng(0).normal(size=(50, 6))
    eigenvalues, eigenvectors = np.linalg.eigh(X.T @ X)
    Z = X @ pmp_matrix(eigenvalues, eigenvectors, beta=2, base_rank=1)
    assert_allclose(np.linalg.eigvalsh(Z.T @ Z), eigenvalues[-1] / np.arange(6, 0, -1) ** 2)
