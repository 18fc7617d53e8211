"""Embedding images or texts into a file, in parts that survive an interruption."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from torch import nn

from eigendecay.experiments.data.images import Images
from eigendecay.experiments.data.published import PUBLISHED
from eigendecay.experiments.data.sources import load_images
from eigendecay.experiments.embedding.frozen import Frozen
from eigendecay.experiments.embedding.inputs import is_tables
from eigendecay.experiments.embedding.output import Output
from eigendecay.experiments.embedding.plans import ImagePlan, Plan, TextPlan, computed
from eigendecay.experiments.embedding.texts import FrozenText, refuse_image_options
from eigendecay.experiments.runtime.distributed import (
    barrier,
    first_ahead,
    on_first,
    process_group,
    rank,
    world_size,
)
from eigendecay.experiments.runtime.hardware import fast_kernels, pick_device
from eigendecay.files.atomic import atomic
from eigendecay.files.texts import read_texts


def embed(
    data: str | Path | Images,
    encoder: str | Path | nn.Module,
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
    text_column: str | None = None,
    label_column: str | None = None,
    id_columns: Sequence[str] | None = None,
) -> tuple[int, int]:
    """Write ``features`` to the ``.npz`` file ``out`` as ``X``, with ``ids`` and any labels ``y``.

    For images, ``data``, ``split`` and ``root`` are as for ``load_images``. For texts, ``data`` is
    the path of a table or of a folder of tables. ``text_column``, ``label_column`` and
    ``id_columns`` name its columns where their roles are not plain. ``limit`` takes a fixed random
    sample, and the other options are those of ``features``.

    The file records the encoder and its preprocessing. One that holds anything but this job's
    result is replaced only with ``overwrite``.

    Parts are saved in ``OUT.partial`` as they are made, each named by a digest of its inputs, so a
    repeated call does only what is missing or has changed. Returns the shape of ``X``.
    """
    out, place = Path(out), pick_device(device)
    if out.suffix != ".npz":
        raise ValueError(f"the output's name must end in .npz, got {out}")
    if limit is not None and limit < 1:
        raise ValueError(f"limit must be at least 1, got {limit}")

    def make_plan() -> Plan:
        if not (isinstance(data, Images) or data in PUBLISHED) and is_tables(data):
            refuse_image_options(size=size, copies=copies, split=split != "train")
            sheet = read_texts(Path(data).expanduser(), text_column, label_column, id_columns or ())
            sheet = sheet.sample(limit)
            return TextPlan(FrozenText(encoder, place, batch_size, precision), sheet)
        images = data if isinstance(data, Images) else load_images(data, split, root)
        if text_column or label_column or id_columns:
            raise ValueError("images have no columns: --text-column and the like are for a table")
        frozen = Frozen(encoder, size, place, batch_size, precision, copies, seed)
        return ImagePlan(frozen, images, images.sample_rows(limit))

    with process_group(place), fast_kernels(place):
        return _write(first_ahead(make_plan), out, overwrite, progress)


def _write(plan: Plan, out: Path, overwrite: bool, progress: bool) -> tuple[int, int]:
    job, names = on_first(plan.names)
    output = Output(out, job, on_first(plan.record), overwrite)
    if shape := on_first(output.finished_shape):
        on_first(output.tidy)
        return shape

    with ExitStack() as stack:
        on_first(lambda: stack.enter_context(output.working()))
        parts = [output.scratch / f"{name}.npy" for name in names]
        missing = on_first(lambda: [index for index, part in enumerate(parts) if not part.exists()])
        mine = missing[rank() :: world_size()]
        blocks = computed(plan, [plan.shares[index] for index in mine], progress)
        for X, index in zip(blocks, mine, strict=True):
            with atomic(parts[index]) as file:
                np.save(file, X)
        barrier()

        def finish() -> tuple[int, int]:
            shape = output.join(parts, plan.order, plan.columns)
            stack.close()
            return shape

        return on_first(finish)
