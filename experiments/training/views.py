"""Random views of a whole batch at once, each image with its own draws.

``draw`` makes the random choices on the host, so they are the same on any device and for any
number of processes. ``render`` carries them out on the device, in a fixed sequence of operations.
Together they follow torchvision's RandomResizedCrop, RandomHorizontalFlip, RandomAffine,
ColorJitter (in a random order), RandomGrayscale and GaussianBlur.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import grid_sample

from eigendecay.arrays import Array
from eigendecay.experiments.config import Views

# The columns of a draw. A blend is three weights: of the pixel, its luma and the image's mean luma.
BOX, FLIP, HUE, SIGMA, BLENDS = slice(0, 4), 4, 5, 6, slice(7, 28)
WARP = slice(BLENDS.stop, None)  # Only views that warp have these columns.
_BUMPS = 4  # An elastic distortion is a sum of this many Gaussian bumps along each axis.
_ASPECT, _ATTEMPTS = 4 / 3, 10
_LUMA = (0.2989, 0.587, 0.114)


def crop_boxes(views: Views, rng: np.random.Generator, n: int, height: int, width: int) -> Array:
    """``n`` rows of (top, left, height, width): the first of ten random shapes that fits."""
    if views.min_area == 1:
        side = min(height, width)
        return np.tile([(height - side) // 2, (width - side) // 2, side, side], (n, 1))
    area = height * width * rng.uniform(views.min_area, views.max_area, (n, _ATTEMPTS))
    aspect = _ASPECT ** rng.uniform(-1, 1, (n, _ATTEMPTS))
    h, w = np.rint(np.sqrt(area / aspect)), np.rint(np.sqrt(area * aspect))
    fits = (h >= 1) & (h <= height) & (w >= 1) & (w <= width)
    first = np.arange(n), fits.argmax(1)
    found = fits[first]
    h = np.where(found, h[first], min(height, round(width * _ASPECT)))
    w = np.where(found, w[first], min(width, round(height * _ASPECT)))
    slack = np.stack([height - h, width - w])
    top, left = np.where(found, np.floor(rng.random((2, n)) * (slack + 1)), slack // 2)
    return np.stack([top, left, h, w], 1).astype(np.int64)


def warps(views: Views, rng: np.random.Generator, n: int) -> Array:
    """For ``n`` views, where each pixel's x and y come from, as weights of ``_warp_basis``."""
    limits = [*np.radians([views.rotation, views.shear]), views.zoom, views.shift, views.shift]
    angle, lean, zoom, *shift = rng.uniform(-1, 1, (5, n)) * np.c_[limits]
    cos, sin, slope = np.cos(angle), np.sin(angle), np.tan(lean)
    linear = np.array([[cos - slope * sin, sin + slope * cos], [-sin, cos]]) / (1 + zoom)
    offset = -2 * (linear * shift).sum(1, keepdims=True)
    bumps = rng.normal(0, 2 * views.elastic, (2, _BUMPS**2, n))
    return np.concatenate([linear, offset, bumps], 1).reshape(-1, n).T


def draw(views: Views, rng: np.random.Generator, n: int, size: int) -> Tensor:
    """The choices for ``n`` views of ``size`` x ``size`` images, one row each."""
    draws = np.zeros((n, BLENDS.stop), np.float32)
    draws[:, BOX] = crop_boxes(views, rng, n, size, size)
    flip, jitter, grey, blur = (
        rng.random((4, n)) < np.c_[[views.flip, views.jitter, views.grey, views.blur]]
    )
    draws[:, FLIP] = flip
    draws[:, HUE] = jitter * rng.uniform(-views.hue, views.hue, n)
    draws[:, SIGMA] = np.where(blur, rng.uniform(0.1, 2, n), 0.01)

    # Seven blends: three places before the hue shift, three after it, then greyscale.
    blends = np.tile([1.0, 0.0, 0.0], (n, 7, 1))
    turn = rng.random((4, n)).argsort(0)
    places = np.where(turn[:3] < turn[3], turn[:3], turn[:3] + 2)
    strengths = {None: views.brightness, 1: views.saturation, 2: views.contrast}
    for place, (towards, strength) in zip(places, strengths.items(), strict=True):
        factor = np.where(jitter, rng.uniform(max(0, 1 - strength), 1 + strength, n), 1)
        blends[np.arange(n), place, 0] = factor
        if towards:
            blends[np.arange(n), place, towards] = 1 - factor
    blends[grey, 6] = 0, 1, 0
    draws[:, BLENDS] = blends.reshape(n, -1)
    if views.warps:
        draws = np.hstack([draws, warps(views, rng, n)], dtype=np.float32)
    return torch.from_numpy(draws)


def render(views: Views, images: Tensor, draws: Tensor) -> Tensor:
    """Views in [0, 1] of uint8 ``images`` (n, channels, side, side), at ``views.size`` if set."""
    pixels = images.shape[-1]
    size = views.size or pixels
    top, left, height, width = draws[:, BOX].unbind(1)
    x = images.to(torch.float32, memory_format=torch.contiguous_format).div_(255)
    if views.min_area < 1 or views.flip or size != pixels:
        columns = _stretch(left, width, size, pixels)
        columns = torch.where(draws[:, FLIP, None, None] > 0, columns.flip(1), columns)
        x = _separable(x, _stretch(top, height, size, pixels), columns)
    if views.warps:
        grid = draws[:, WARP].reshape(2 * len(x), -1) @ _warp_basis(size, x.device)
        x = grid_sample(x, grid.view(-1, 2, size, size).permute(0, 2, 3, 1), align_corners=False)
    blends = draws[:, BLENDS].reshape(-1, 7, 3, 1, 1, 1).unbind(1)
    if views.jitter:
        for place in range(6):
            if place == 3 and views.hue and x.shape[1] == 3:
                x = _shift_hue(x, draws[:, HUE])
            x = _blend(x, blends[place])
    if views.grey:
        x = _blend(x, blends[6])
    if views.blur:
        kernel = _gaussian(draws[:, SIGMA], size)
        x = _separable(x, kernel, kernel)
    return x


def luma(images: Tensor) -> Tensor:
    """The one grey channel of (n, 1 or 3, height, width) images."""
    if images.shape[1] == 1:
        return images
    red, green, blue = images.split(1, 1)  # type: ignore[no-untyped-call]
    grey: Tensor = (red * _LUMA[0]).add_(green, alpha=_LUMA[1]).add_(blue, alpha=_LUMA[2])
    return grey


def _separable(x: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """``rows @ channel @ columns.T`` for each channel of each image."""
    return rows[:, None] @ (x.flatten(1, 2) @ columns.mT).view(*x.shape[:3], -1)


def _stretch(start: Tensor, length: Tensor, size: int, pixels: int) -> Tensor:
    """Matrices that resize ``length`` of the ``pixels``, from ``start``, to ``size`` linearly."""
    pixel, target = (torch.arange(count, device=start.device) for count in (pixels, size))
    last = length[:, None] - 1
    source = ((target + 0.5) * length[:, None] / size - 0.5).clamp_(min=0).minimum(last)
    return ((source + start[:, None])[..., None] - pixel).abs_().neg_().add_(1).clamp_(min=0)


def _warp_basis(size: int, device: torch.device) -> Tensor:
    """x, y, 1 and the bumps, at each pixel of [-1, 1]². The bumps' squares sum to 1 everywhere."""
    x = torch.linspace(1 / size - 1, 1 - 1 / size, size, device=device)
    centres = torch.linspace(-1, 1, _BUMPS, device=device)[:, None]
    bumps = (-(((x - centres) * (_BUMPS - 1) / 2) ** 2)).softmax(0).sqrt()
    one = torch.ones_like(x)
    rows = torch.cat([torch.stack([one, x, one]), bumps.repeat_interleave(_BUMPS, 0)])
    columns = torch.cat([torch.stack([x, one, one]), bumps.repeat(_BUMPS, 1)])
    return (rows[:, :, None] * columns[:, None]).flatten(1)


def _gaussian(sigma: Tensor, size: int) -> Tensor:
    """Matrices that blur with a kernel a tenth of ``size`` wide, reflecting at the edges."""
    radius = min(max(size // 20, 1), size - 1)
    pixel = torch.arange(size, device=sigma.device)
    offset = torch.arange(-radius, radius + 1, device=sigma.device)
    source = size - 1 - (size - 1 - (offset[:, None] + pixel).abs()).abs()
    weights = (-0.5 * (offset / sigma[:, None]) ** 2).softmax(1)
    return (weights @ (source[..., None] == pixel).flatten(1).float()).view(-1, size, size)


def _blend(x: Tensor, weights: Tensor) -> Tensor:
    of_pixel, of_luma, of_mean = weights.unbind(1)
    grey = luma(x)
    towards = (grey * of_luma).add_(of_mean * grey.mean((2, 3), keepdim=True))
    return x.mul_(of_pixel).add_(towards).clamp_(0, 1)


def _shift_hue(x: Tensor, turns: Tensor) -> Tensor:
    """Turn each image's hue, which keeps every pixel's largest and smallest channel."""
    red, green, blue = x.split(1, 1)  # type: ignore[no-untyped-call]
    high = red.maximum(green).maximum(blue)
    low = red.minimum(green).minimum(blue)
    chroma = high - low
    # Hue in sixths of a turn, from -3 to 3: its distance from red, signed by the side it lies on.
    distance = (green + blue).sub_(low, alpha=2).add_(high - red).div_(chroma.clamp(min=1e-12))
    hue = distance.copysign_(green - blue).add_(6 * turns[:, None, None, None])
    primaries = 2 * torch.arange(3, device=x.device)[:, None, None]
    away: Tensor = (hue - primaries).div_(6)
    away = away.sub_(away.round()).abs_().mul_(6)
    return away.sub_(1).clamp_(0, 1).mul_(chroma).neg_().add_(high)
