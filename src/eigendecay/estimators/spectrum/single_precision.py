"""A scatter matrix from float32 products, which take half the time, where they are enough.

Rows are measured from their median, multiplied a block at a time and summed in float64. That moves
each standardised eigenvalue by up to about 1e-6, which matters only to those below ``WEAK``. A few
such directions, as layer normalisation leaves, are measured again in a second pass. With more of
them there is no result, and the caller works in float64.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from eigendecay.arrays import Array, FloatArray, IntArray, row_blocks
from eigendecay.estimators.spectrum.outliers import Fence
from eigendecay.estimators.spectrum.rounding import Rounding, fits_single
from eigendecay.estimators.threads import threads_for

WEAK = 3e-4
MOST_WEAK = 8
# With fewer numbers, or fewer rows per feature, the checks cost more than they save.
LEAST_SIZE, LEAST_DEPTH = 2**18, 6
CACHE_ELEMENTS = 2**16
# A column's mean square must stay clear of float32's underflow.
LEAST_SQUARE = 1e-28


class Scatter(NamedTuple):
    """The mean and centred scatter ``matrix`` of all the rows but the ``outliers``."""

    mean: FloatArray
    matrix: FloatArray
    rounding: Rounding
    outliers: IntArray


@np.errstate(all="ignore")
def single_scatter(rows: Array, fence: Fence | None) -> Scatter | None:
    """The scatter of the rows inside ``fence``, or None if it needs float64."""
    count, width = rows.shape
    if not fits_single(rows) or rows.size < LEAST_SIZE or count < LEAST_DEPTH * width:
        return None
    if not _promising(rows, fence):
        return None
    centre = fence.centre if fence else np.sort(rows[:: count // 64].astype(np.float32), 0)[32]
    squares, total, rounding, outliers = _sums(rows, centre, fence)
    count -= len(outliers)
    sizes = squares.diagonal().copy()
    varies = (sizes != 0) | (total != 0)
    if not count or not (np.isfinite(sizes) & (sizes > count * LEAST_SQUARE))[varies].all():
        return None
    squares -= np.outer(total / np.sqrt(count), total / np.sqrt(count))
    found = Scatter(centre + total / count, squares, rounding, outliers)
    scaling = np.where(varies, sizes, np.inf) ** -0.5
    with threads_for(squares):
        weak = _weak_directions(squares, scaling)
    # Among exact values, such as one-hot codes, only float64 can tell that a direction is null.
    if weak is None or (weak.size and not rounding.is_narrow):
        return None
    if weak.size:
        _measure_again(found, rows, weak, scaling)
    return found


def _promising(rows: Array, fence: Fence | None) -> bool:
    """A glance at some rows and columns, which spares most steep spectra a wasted pass."""
    step = 1 + rows.shape[1] // 128
    sample = rows[:: max(len(rows) * step // (3 * rows.shape[1]), 1)]
    if fence:
        sample = np.delete(sample, fence.outside(sample), axis=0)
    sample = sample[:, ::step].astype(np.float64)
    sample -= sample.sum(axis=0) / len(sample)
    squares = sample.T @ sample
    sizes = squares.diagonal()
    return _weak_directions(squares, np.where(sizes > 0, sizes, np.inf) ** -0.5) is not None


def _sums(
    rows: Array, centre: Array, fence: Fence | None
) -> tuple[FloatArray, FloatArray, Rounding, IntArray]:
    """The sums of ``gap gap'`` and of ``gap``, over the kept rows' gaps from ``centre``."""
    width = rows.shape[1]
    blocks = list(row_blocks(rows, min(max(6 * width**2, 2**18), 2**25)))
    buffer, product = (np.empty(s, np.float32) for s in (rows[blocks[0]].shape, (width, width)))
    squares, total = np.zeros((width, width)), np.zeros(width)
    ones = np.ones(len(buffer), np.float32)
    rounding, outliers = Rounding(), [np.arange(0)]
    for block in blocks:
        given = rows[block]
        for chunk, gaps in _gaps(given, centre, buffer):
            kept = given[chunk]
            if fence and len(far := fence.outside(kept, gaps)):
                outliers.append(block.start + chunk.start + far)
                kept, gaps[far] = np.delete(kept, far, axis=0), 0
            rounding.see(kept)
            total += ones[: len(gaps)] @ gaps
        squares += np.matmul(buffer[: len(given)].T, buffer[: len(given)], out=product)
    return squares, total, rounding, np.concatenate(outliers)


def _gaps(rows: Array, centre: Array, buffer: Array) -> Iterator[tuple[slice, Array]]:
    for chunk in row_blocks(rows, CACHE_ELEMENTS):
        yield chunk, np.subtract(rows[chunk], centre, out=buffer[: len(rows)][chunk])


def _weak_directions(scatter: FloatArray, scaling: FloatArray) -> FloatArray | None:
    """Orthonormal columns beside which the scaled scatter exceeds ``WEAK``, or None if many."""
    scaled = scatter * scaling
    scaled *= scaling[:, None]
    diagonal = np.einsum("ii->i", scaled)
    diagonal += (scaling == 0) - WEAK
    if _is_positive(scaled):
        return np.empty((len(scaled), 0))
    if not np.isfinite(scaled).all():
        return None
    diagonal += WEAK + 1e-9  # Just enough to invert, which brings the weakest directions out.
    start = np.random.default_rng(0).normal(size=(len(scaled), 2 * MOST_WEAK))
    basis = np.linalg.qr(np.linalg.solve(scaled.T, start))[0]
    values, mixes = np.linalg.eigh(basis.T @ scaled @ basis)
    weak = basis @ mixes[:, values < 3 * WEAK]
    diagonal -= WEAK
    return weak if weak.shape[1] <= MOST_WEAK and _is_positive(scaled + weak @ weak.T) else None


def _is_positive(symmetric: FloatArray) -> bool:
    try:
        return bool(np.isfinite(np.linalg.cholesky(symmetric.T)[-1, -1]))
    except np.linalg.LinAlgError:
        return False


def _measure_again(found: Scatter, rows: Array, weak: FloatArray, scaling: FloatArray) -> None:
    """Correct the scatter along ``weak``. Rows are projected first, so little is left to cancel."""
    axes = (scaling * weak.T).astype(np.float32)
    centre = found.mean.astype(np.float32)
    offset = (axes @ (found.mean - centre)).astype(np.float32)[:, None]
    kept = np.ones(len(rows), bool)
    kept[found.outliers] = False
    images = np.zeros(axes.shape)
    for chunk in row_blocks(rows, CACHE_ELEMENTS):
        gaps = (rows[chunk] if kept[chunk].all() else rows[chunk][kept[chunk]]) - centre
        along = (gaps @ axes[:, :, None])[:, :, 0] - offset
        images += (along[:, None] @ gaps)[:, 0]
    duals = weak / np.where(scaling > 0, scaling, np.inf)[:, None]
    errors = images.T - found.matrix @ axes.T
    half = (errors - duals @ (axes @ errors) / 2) @ duals.T
    found.matrix[:] += half + half.T
