import numpy as np
import pytest

from eigendecay.theory.plane import plane_through


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (1, 2, 0)])
def test_a_right_angle_at_any_corner_centres_on_the_hypotenuse(order):
    corners = np.array([[0, 0, 5], [6, 0, 5], [0, 8, 5]])[list(order)]
    plane = plane_through(*corners)
    np.testing.assert_allclose(plane.centre, [3, 4, 5])
    assert plane.radius == pytest.approx(5)
    np.testing.assert_allclose(plane.basis.T @ plane.basis, np.eye(2), atol=1e-15)
    np.testing.assert_allclose(plane.centre + plane.points @ plane.basis.T, corners, atol=1e-14)


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_images_of_any_scale_come_back_from_their_coordinates(scale):
    images = np.random.default_rng(0).random((3, 28, 28))
    plane = plane_through(*(images * scale))
    back = (plane.centre + plane.points @ plane.basis.T) / scale
    np.testing.assert_allclose(back, images.reshape(3, -1), atol=1e-13)
    np.testing.assert_allclose(plane.points[1] / plane.radius, [1, 0], atol=1e-15)
    assert plane.points[2, 1] > 0


def test_bytes_do_not_wrap_around():
    corners = np.array([[200, 0], [0, 0], [0, 100]], dtype=np.uint8)
    np.testing.assert_allclose(plane_through(*corners).centre, [100, 50])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_blend_of_two_images_is_on_their_line(dtype):
    x0, x1 = np.random.default_rng(0).random((2, 784)).astype(dtype)
    with pytest.raises(ValueError, match="one line"):
        plane_through(x0, x1, 0.3 * x0 + 0.7 * x1)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (([0, 0], [1, 1], [2, 2]), "one line"),
        (([0], [1], [2]), "one line"),
        (([0, 0], [1, 2], [1, 2]), "x1 and x2 are the same"),
        (([0, 0], [1, np.nan], [1, 2]), r"NaN at index \[1, 1\]"),
        (([0, 0], [1, 0], [np.inf, 2]), "infinity"),
        (([0, 0], [1, 0], [0, 1, 0]), "one shape"),
        (([], [], []), "no columns"),
        ((["a"], ["b"], ["c"]), "real numbers"),
    ],
)
def test_bad_inputs_are_named(inputs, message):
    with pytest.raises(ValueError, match=message):
        plane_through(*inputs)
