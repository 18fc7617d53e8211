from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.stats import ks_2samp
from torchvision.transforms import RandomResizedCrop, v2
from torchvision.transforms.v2 import functional as reference

from eigendecay.experiments.config import VIEWS
from eigendecay.experiments.training.views import (
    BOX,
    FLIP,
    HUE,
    SIGMA,
    WARP,
    crop_boxes,
    draw,
    render,
    warps,
)


def noise(n, size, channels=3):
    seeded = torch.Generator().manual_seed(0)
    return torch.randint(256, (n, channels, size, size), dtype=torch.uint8, generator=seeded)


def rendered(images, **strengths):
    views = replace(VIEWS["none"], **strengths)
    draws = draw(views, np.random.default_rng(0), len(images), images.shape[-1])
    return zip(render(views, images, draws), images / 255, draws, strict=True)


def test_no_views_leave_the_image_alone():
    assert all(torch.equal(view, image) for view, image, _ in rendered(noise(3, 8)))


@pytest.mark.parametrize("channels", [1, 3])
def test_each_crop_and_flip_is_torchvisions(channels):
    for view, image, row in rendered(noise(30, 20, channels), min_area=0.08, flip=0.5):
        expected = reference.resized_crop(image, *row[BOX].int().tolist(), [20, 20])
        torch.testing.assert_close(view, expected.flip(-1) if row[FLIP] else expected)


def test_small_crops_are_torchvisions_and_keep_within_their_areas():
    for view, image, row in rendered(noise(50, 32), min_area=0.3, max_area=0.5, size=18, flip=0.5):
        box = row[BOX].int().tolist()
        expected = reference.resized_crop(image, *box, [18, 18], antialias=False)
        torch.testing.assert_close(view, expected.flip(-1) if row[FLIP] else expected)
        assert 0.28 < box[2] * box[3] / 32**2 < 0.53


def test_each_hue_shift_is_torchvisions():
    images = noise(30, 12)
    images[:, :, 0], images[:, 1, 1], images[:, 2, 2] = 90, images[:, 0, 1], images[:, 1, 2]
    only_hue = {"brightness": 0, "contrast": 0, "saturation": 0, "hue": 0.5}
    for view, image, row in rendered(images, jitter=1, **only_hue):
        torch.testing.assert_close(view, reference.adjust_hue(image, row[HUE].item()))


def test_each_blur_is_torchvisions():
    for view, image, row in rendered(noise(6, 48), blur=1):
        torch.testing.assert_close(view, reference.gaussian_blur(image, [5, 5], row[SIGMA].item()))


@pytest.mark.parametrize("channels", [1, 3])
def test_each_affine_warp_is_torchvisions(channels):
    views = replace(VIEWS["none"], rotation=170, shear=40, zoom=0.5, shift=0.25)
    images, draws = noise(20, 12, channels), draw(views, np.random.default_rng(0), 20, 12)
    draws[:, WARP] = torch.from_numpy(warps(views, np.random.default_rng(1), 20))
    choices = np.random.default_rng(1).uniform(-1, 1, (5, 20)).T * [170, 40, 0.5, 3, 3]
    found = zip(render(views, images, draws), images / 255, choices.tolist(), strict=True)
    for view, image, (angle, shear, zoom, *shift) in found:
        bilinear = v2.InterpolationMode.BILINEAR
        expected = reference.affine(image, angle, shift, 1 + zoom, shear, bilinear)
        torch.testing.assert_close(view, expected, atol=1e-4, rtol=0)


def test_elastic_displacements_are_smooth_and_of_the_stated_size():
    ramp = 8 * torch.arange(32, dtype=torch.uint8).expand(32, 32)
    images = torch.stack([ramp, ramp.T, ramp]).expand(400, -1, -1, -1)
    moved = torch.stack([view - image for view, image, _ in rendered(images, elastic=0.03)])
    pixels = moved[:, :2, 5:-5, 5:-5] * 255 / 8
    np.testing.assert_allclose(pixels.square().mean(0).sqrt(), 0.03 * 32, rtol=0.15)
    assert abs((pixels[:, 0] * pixels[:, 1]).mean()) < 0.1
    for axis in (2, 3):
        assert 0.03 < pixels.diff(dim=axis).std() < 0.1


@pytest.mark.parametrize("name", ["rotation", "shear", "shift", "zoom", "elastic"])
def test_a_warp_works_alone_and_leaves_the_other_draws_as_they_were(name):
    plain = replace(VIEWS["fast"], blur=0.5)
    warped, images = replace(plain, **{name: 0.5}), noise(4, 32)
    before, after = (draw(views, np.random.default_rng(0), 4, 32) for views in (plain, warped))
    assert torch.equal(before, after[:, : WARP.start])
    assert (render(warped, images, after) - render(plain, images, before)).abs().max() > 0.01
    with pytest.raises(ValueError, match=f"{name} must be at least 0"):
        replace(plain, **{name: -1})


def test_warping_never_reads_a_tensors_values():
    """A CUDA graph cannot wait for them. Tensors on the meta device have none."""
    draws = draw(VIEWS["digits"], np.random.default_rng(0), 4, 8).to("meta")
    assert render(VIEWS["digits"], noise(4, 8).to("meta"), draws).shape == (4, 3, 8, 8)


@pytest.mark.parametrize(("height", "width"), [(32, 32), (300, 500), (10, 200)])
def test_crops_are_distributed_as_torchvisions(height, width):
    torch.manual_seed(0)
    image = torch.empty(1, height, width)
    theirs = np.array(
        [RandomResizedCrop.get_params(image, (0.08, 1), (3 / 4, 4 / 3)) for _ in range(1500)]
    )
    ours = crop_boxes(VIEWS["cifar"], np.random.default_rng(0), 20_000, height, width)
    assert ks_2samp(ours, theirs).pvalue.min() > 1e-3


def statistics(views):
    """Each channel's mean, deviation and lean to one side, and colourfulness and sharpness."""
    lean = views[..., :8].mean((2, 3)) - views[..., 8:].mean((2, 3))
    chroma = (views.amax(1) - views.amin(1)).mean((1, 2))
    red_green = (views[:, 0] - views[:, 1]).mean((1, 2))
    sharpness = views.diff().abs().mean((1, 2, 3))
    columns = views.mean((2, 3)), views.std((2, 3)), lean, chroma, red_green, sharpness
    return torch.column_stack(columns).numpy().round(4)


@pytest.fixture(scope="module")
def agreement():
    """The smallest p-value among the statistics of our views and torchvision's ImageNet recipe."""
    ramp = torch.linspace(0, 1, 16)
    image = torch.stack([60 + 150 * ramp.expand(16, 16), 40 + 60 * ramp[:, None].expand(16, 16)])
    image = (torch.cat([image, torch.full((1, 16, 16), 30)]) + noise(1, 16)[0] / 8).byte()
    recipe = v2.Compose(
        [
            v2.RandomResizedCrop(16),
            v2.RandomHorizontalFlip(),
            v2.RandomApply([v2.ColorJitter(0.8, 0.8, 0.8, 0.2)], 0.8),
            v2.RandomGrayscale(0.2),
            v2.RandomApply([v2.GaussianBlur(3)], 0.5),
        ]
    )
    torch.manual_seed(0)
    theirs = statistics(torch.stack([recipe(image / 255) for _ in range(2000)]))

    def p_value(views, n=6000):
        draws = draw(views, np.random.default_rng(0), n, 16)
        ours = statistics(render(views, image.expand(n, -1, -1, -1), draws))
        return ks_2samp(ours, theirs, method="asymp").pvalue.min()

    return p_value


def test_whole_views_are_distributed_as_torchvisions(agreement):
    assert agreement(VIEWS["imagenet"]) > 1e-3


@pytest.mark.parametrize(
    "fault",
    [{"hue": 0}, {"grey": 0.1}, {"flip": 0.3}, {"blur": 0}, {"brightness": 0.5}, {"min_area": 0.5}],
    ids=str,
)
def test_that_comparison_notices_another_recipe(agreement, fault):
    assert agreement(replace(VIEWS["imagenet"], **fault)) < 1e-3


def test_jitter_is_torchvisions_four_steps_in_each_images_own_order():
    steps = {
        0: reference.adjust_brightness,
        1: reference.adjust_saturation,
        2: reference.adjust_contrast,
    }
    orders = set()
    for view, image, row in rendered(noise(200, 4), jitter=1):
        order = []
        for place, blend in enumerate(row[7:25].view(6, 3)):
            if place == 3:
                image = reference.adjust_hue(image, row[HUE].item())
                order.append("hue")
            if blend[0] != 1:
                order.append(int(blend.nonzero().max()))
                image = steps[order[-1]](image, blend[0].item())
        torch.testing.assert_close(view, image)
        orders.add(tuple(order))
    assert len(orders) == 24
