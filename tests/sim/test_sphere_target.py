import numpy as np
from numpy.testing import assert_allclose

from eigendecay.sim.sphere import SphereTarget, on_sphere
from eigendecay.theory import sphere_spectrum


def test_exact_powers_and_errors_match_a_large_sample(monkeypatch):
    monkeypatch.setattr("eigendecay.sim.sphere.BLOCK_ELEMENTS", 500)
    rng = np.random.default_rng(0)
    target = SphereTarget.random([0.25, 0, 1, 2], 4, rng)
    X, fresh = on_sphere(5, 4, rng), on_sphere(20_000, 4, rng)
    duals = rng.normal(size=(3, 5)) * [[0], [0.3], [1]]
    errors = target.errors(X, duals, sphere_spectrum(lambda t: (1 + t) ** 3, 4).traces)
    assert_allclose(errors[:, 0], [0.25, 0, 1, 2])
    misses = duals @ (1 + X @ fresh.T) ** 3 - target(fresh)
    assert_allclose(errors.sum(axis=0), np.square(misses).mean(axis=1), rtol=0.03)
