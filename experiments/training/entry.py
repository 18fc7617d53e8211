"""``pretrain``: from images and settings to the run in a folder, new or resumed."""

from contextlib import ExitStack
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from eigendecay.experiments.config import Config
from eigendecay.experiments.data.images import Images
from eigendecay.experiments.data.sources import Data, load_data
from eigendecay.experiments.objectives import find_objective
from eigendecay.experiments.objectives.base import Objective
from eigendecay.experiments.result import environment
from eigendecay.experiments.runs import CHECKPOINT, DESCRIPTION, Run
from eigendecay.experiments.runtime.distributed import (
    first_ahead,
    on_first,
    process_group,
    world_size,
)
from eigendecay.experiments.runtime.hardware import fast_kernels, pick_device, pick_precision
from eigendecay.experiments.runtime.locks import exclusive
from eigendecay.experiments.training.inputs import (
    image_size,
    missing_labels,
    normalisation,
    training_images,
)
from eigendecay.experiments.training.loop import Callback, Training
from eigendecay.experiments.training.own_code import signatures, with_own_code


def pretrain(
    data: str | Path | Data,
    config: Config,
    out: str | Path,
    *,
    root: str | Path = "data",
    callback: Callback | None = None,
    progress: bool = True,
    missing_label: object = None,
    network: nn.Module | None = None,
    objective: type[Objective] | None = None,
) -> Run:
    """Train an encoder into the folder ``out``.

    If ``out`` holds a run of the same settings and images, it is resumed, or returned at once if it
    is finished. Any other run there is an error.

    ``callback(epoch, encoder)`` is called before training, with epoch 0, and after each epoch, with
    the encoder in evaluation mode. A dict of JSON values that it returns joins that epoch's record
    in ``Run.history``, and so survives a restart.

    Images with labels such as NaN, "N/A" or "unlabeled" count as unlabelled: self-supervised
    methods train on them, while the probe and the supervised methods leave them out.
    ``missing_label`` names the value or values to treat so instead, and ``""`` names none.

    ``network`` replaces ``config.encoder`` with your own module, from normalised images (n,
    channels, size, size) to features (n, dim). A copy is trained, starting from its weights.
    ``objective`` replaces ``config.method`` with your own subclass of ``Objective``. The run stores
    their weights but not their code, so pass them again to resume.
    """
    out, device = Path(out), pick_device(config.device)
    config = with_own_code(config, network, objective)
    needs_labels = (objective or find_objective(config.method)).needs_labels
    with process_group(device), ExitStack() as stack:
        loaded = data if isinstance(data, Data) else first_ahead(lambda: load_data(data, root))
        missing = missing_labels(loaded, missing_label)
        images = training_images(loaded, config, missing, needs_labels)
        choices = {"missing_labels": missing, **signatures(network, objective)}
        on_first(lambda: stack.enter_context(exclusive(out / ".lock", out)))
        run = on_first(lambda: _open_run(out, config, images, choices, device))
        if not run.finished:
            run.network, run.objective = network, objective
            stack.enter_context(fast_kernels(device))
            stack.enter_context(torch.random.fork_rng([device] if device.type == "cuda" else []))
            Training(run, loaded, images, missing, device, callback).to_the_end(progress)
        run = on_first(lambda: Run.load(out))
        run.network, run.objective = network, objective
        return run


def _open_run(
    out: Path, config: Config, images: Images, choices: dict[str, Any], device: torch.device
) -> Run:
    """A new run, or the one in ``out`` if it was made from the same things."""
    for cut_short in out.glob(f".[0-9]*.{CHECKPOINT}"):  # What a kill during a save leaves.
        cut_short.unlink()
    if not ((out / CHECKPOINT).exists() or (out / DESCRIPTION).exists()):
        size = image_size(images, config)
        classes = 1 if images.labels is None else len(np.unique(images.labels))
        inputs = {
            "size": size,
            "count": len(images),
            "classes": classes,
            **images.digests(),
            **choices,
        }
        found = environment()
        found["hardware"] |= {
            "device": torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu",
            "precision": pick_precision(config.precision, device),
            "processes": world_size(),
        }
        return Run(out, config, inputs | normalisation(images, config, size), found)
    run = Run.load(out)
    changes = [
        f"{f.name} {getattr(run.config, f.name)!r}, not {getattr(config, f.name)!r}"
        for f in fields(config)
        if f.compare and getattr(run.config, f.name) != getattr(config, f.name)
    ]
    changes = changes or [
        f"the {name.replace('_', ' ')} {run.inputs[name]}, not {value}"
        for name, value in choices.items()
        if run.inputs.get(name, value) != value
    ]
    if changes or not images.have(run.inputs):
        other = "; ".join(changes) or "other images"
        raise ValueError(f"{out} holds a run with {other}. Choose another folder")
    run.config = config  # It may differ in how the work is carried out.
    return run
