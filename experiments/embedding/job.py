"""Embedding a set of images into a file, in parts that survive an interruption."""

import hashlib
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from eigendecay.arrays import Array
from eigendecay.experiments.data.images import Images
from eigendecay.experiments.data.sources import load_images
from eigendecay.experiments.embedding.frozen import Frozen
from eigendecay.experiments.embedding.output import Output
from eigendecay.experiments.encoders.networks import Encoder
from eigendecay.experiments.pmp_encoder import PMPEncoder
from eigendecay.experiments.runtime.distributed import (
    barrier,
    first_ahead,
    on_first,
    process_group,
    rank,
    world_size,
)
from eigendecay.experiments.runtime.hardware import fast_kernels, pick_device
from eigendecay.experiments.runtime.progress import progress_bar
from eigendecay.files.atomic import atomic

ROWS_IN_A_PART = 2048


def embed(
    data: str | Path | Images,
    encoder: str | Path | Encoder | PMPEncoder,
    out: str | Path,
    *,
    split: str = "train",
    root: str | Path = "data",
    size: int | None = None,
    limit: int | None = None,
    copies: int = 0,
    seed: int = 0,
    batch_size: int | None = None,
    precision: str = "float32",
    device: str = "auto",
    overwrite: bool = False,
    progress: bool = True,
) -> tuple[int, int]:
    """Write ``features`` to the ``.npz`` file ``out`` as ``X``, with ``ids`` and any labels ``y``.

    ``data``, ``split`` and ``root`` are as for ``load_images``, and ``limit`` takes a fixed random
    sample. The other options are those of ``features``. A file at ``out`` that holds anything but
    this job's result is replaced only with ``overwrite``.

    Parts are saved in ``OUT.partial`` as they are made, each named by a digest of its inputs, so a
    repeated call does only what is missing or has changed. Returns the shape of ``X``.
    """
    out, place = Path(out), pick_device(device)
    if out.suffix != ".npz":
        raise ValueError(f"the output's name must end in .npz, got {out}")
    if limit is not None and limit < 1:
        raise ValueError(f"limit must be at least 1, got {limit}")
    with process_group(place), ExitStack() as stack:
        images = (
            data
            if isinstance(data, Images)
            else first_ahead(lambda: load_images(data, split, root))
        )
        frozen = first_ahead(
            lambda: Frozen(encoder, size, place, batch_size, precision, copies, seed)
        )
        rows, step = images.sample_rows(limit), max(ROWS_IN_A_PART // max(copies, 1), 1)
        shares = [rows[start : start + step] for start in range(0, len(rows), step)]
        names = on_first(lambda: _part_names(frozen, images, shares))
        output = Output(out, _digest(*names), overwrite)
        if shape := on_first(output.finished_shape):
            on_first(output.clear_leftovers)
            return shape

        on_first(lambda: stack.enter_context(output.working()))
        parts = [output.scratch / f"{name}.npy" for name in names]
        missing = on_first(lambda: [index for index, part in enumerate(parts) if not part.exists()])
        mine = {parts[index]: shares[index] for index in missing[rank() :: world_size()]}
        with fast_kernels(place):
            _save_parts(frozen, images, mine, progress)
        barrier()

        def finish() -> tuple[int, int]:
            shape = output.join(parts, _row_descriptions(images, rows, copies))
            stack.close()
            return shape

        return on_first(finish)


def _save_parts(frozen: Frozen, images: Images, parts: dict[Path, Array], progress: bool) -> None:
    with progress_bar(progress) as bar:
        total = max(frozen.copies, 1) * sum(map(len, parts.values()))
        task = bar.add_task("embedding", total=total)
        for part, rows in parts.items():
            blocks = []
            for block in frozen.features(images, rows):
                blocks.append(block)
                bar.advance(task, len(block))
            with atomic(part) as file:
                np.save(file, np.concatenate(blocks))


def _row_descriptions(images: Images, rows: Array, copies: int) -> dict[str, Array]:
    columns = {"y": images.labels, "ids": images.ids}
    found = {k: np.repeat(v[rows], max(copies, 1)) for k, v in columns.items() if v is not None}
    return found | ({"copy": np.tile(np.arange(copies), len(rows))} if copies else {})


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def _part_names(frozen: Frozen, images: Images, shares: list[Array]) -> list[str]:
    encoder = frozen.fingerprint()
    return [
        _digest(encoder, rows.tolist(), images.take(rows).fingerprint(dated=True))
        for rows in shares
    ]
