"""The one training loop."""

import time
import warnings
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import fields
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from eigendecay.experiments.config import Config
from eigendecay.experiments.data.images import Images
from eigendecay.experiments.data.sources import Data, load_data
from eigendecay.experiments.encoders.networks import Encoder, build_encoder
from eigendecay.experiments.monitor import CollapseWarning, Monitor, collapse
from eigendecay.experiments.objectives import find_objective
from eigendecay.experiments.result import environment
from eigendecay.experiments.runs import CHECKPOINT, DESCRIPTION, Run
from eigendecay.experiments.runtime.distributed import (
    first_ahead,
    on_first,
    process_group,
    rank,
    world_size,
)
from eigendecay.experiments.runtime.hardware import fast_kernels, pick_device, pick_precision
from eigendecay.experiments.runtime.locks import exclusive
from eigendecay.experiments.runtime.progress import progress_bar
from eigendecay.experiments.training.batches import Batches, ready
from eigendecay.experiments.training.inputs import (
    image_size,
    missing_labels,
    normalisation,
    training_images,
)
from eigendecay.experiments.training.learner import Learner

Callback = Callable[[int, Encoder], Mapping[str, Any] | None]
_GPU_STEPS_BETWEEN_CHECKS = 50


class DivergedError(ValueError):
    """The loss or the weights stopped being finite."""


def pretrain(
    data: str | Path | Data,
    config: Config,
    out: str | Path,
    *,
    root: str | Path = "data",
    callback: Callback | None = None,
    progress: bool = True,
    missing_label: object = None,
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
    """
    out, device = Path(out), pick_device(config.device)
    needs_labels = find_objective(config.method).needs_labels
    with process_group(device), ExitStack() as stack:
        loaded = data if isinstance(data, Data) else first_ahead(lambda: load_data(data, root))
        missing = missing_labels(loaded, missing_label)
        images = training_images(loaded, config, missing, needs_labels)
        on_first(lambda: stack.enter_context(exclusive(out / ".lock", out)))
        run = on_first(lambda: _open_run(out, config, images, missing, device))
        if not run.finished:
            stack.enter_context(fast_kernels(device))
            _Training(run, config, loaded, images, missing, device, callback).to_the_end(progress)
        return on_first(lambda: Run.load(out))


def _open_run(
    out: Path, config: Config, images: Images, missing: list[str], device: torch.device
) -> Run:
    size = image_size(images, config)
    for cut_short in out.glob(f".[0-9]*.{CHECKPOINT}"):  # What a kill during a save leaves.
        cut_short.unlink()
    if not ((out / CHECKPOINT).exists() or (out / DESCRIPTION).exists()):
        inputs = {"size": size, "count": len(images), **images.digests()}
        inputs["missing_labels"] = missing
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
    if (before := run.inputs.get("missing_labels", missing)) != missing and not changes:
        changes = [f"the missing labels {before}, not {missing}"]
    if changes or not images.have(run.inputs):
        other = "; ".join(changes) or "other images"
        raise ValueError(f"{out} holds a run with {other}. Choose another folder")
    return run


class _Training:
    def __init__(
        self,
        run: Run,
        config: Config,
        data: Data,
        images: Images,
        missing: list[str],
        device: torch.device,
        callback: Callback | None,
    ) -> None:
        self.run, self.config, self.callback = run, config, callback
        objective, size = find_objective(config.method), run.inputs["size"]
        images = ready(images, size)
        self.batches = Batches(images, config, size, objective.view_count, device)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(config.seed)
            self.encoder = build_encoder(config, size, run.inputs["mean"], run.inputs["std"])
            model = objective(self.encoder, config, self.batches.classes)
        precision = pick_precision(config.precision, device)
        self.learner = Learner(model, self.batches.views, device, precision)
        self.losses = torch.zeros(config.epochs * self.batches.per_epoch, device=device)
        if run.history:
            self.learner.restore(run.tensors, run.folder / CHECKPOINT)
            self.losses[: run.step] = run.tensors("losses")[""]
        if rank() == 0:
            mixed = data.unlabeled is not None and not objective.needs_labels
            train = data.train.sample(config.limit) if mixed else images
            self.monitor = Monitor(Data(train, data.test), config.probe_images, size, missing)
        self.saved_step, self.saved_at = run.step, time.perf_counter()

    def to_the_end(self, progress: bool) -> None:
        run, config, per_epoch = self.run, self.config, self.batches.per_epoch
        stride = _GPU_STEPS_BETWEEN_CHECKS if self.losses.is_cuda else 1
        with progress_bar(progress) as bar:
            task = bar.add_task(config.method, total=len(self.losses), completed=run.step)
            if not run.history:
                bar.console.print(self.finish_epoch())
            else:
                bar.console.print(f"resuming at step {run.step} of {len(self.losses)}")
            clock = time.perf_counter()
            for batch in self.batches.over(range(run.step, len(self.losses))):
                lr = config.lr_at(run.step, len(self.losses))
                self.losses[run.step] = self.learner.step(batch, lr)
                run.step += 1
                if run.step == 1:
                    self.learner.forget_initial_statistics()
                if run.step % stride and run.step % per_epoch:
                    continue
                loss = self.checked_loss(stride)
                run.seconds += time.perf_counter() - clock
                label = f"epoch {len(run.history)}/{config.epochs}  loss {loss:.4g}"
                bar.update(task, completed=run.step, description=label)
                if run.step % per_epoch == 0:
                    bar.console.print(self.finish_epoch())
                elif time.perf_counter() - self.saved_at >= config.checkpoint_seconds:
                    self.save()
                clock = time.perf_counter()

    def diverged(self, what: str, step: int) -> DivergedError:
        return DivergedError(
            f"{what} not finite at step {step} of {len(self.losses)}: try a lower lr."
            f" The checkpoint of step {self.saved_step} is kept in {self.run.folder}"
        )

    def checked_loss(self, stride: int) -> float:
        """The latest loss, if all since the last check are finite. Only here does the host wait."""
        first = max(self.run.step - stride, 0)
        recent: Tensor = self.losses[first : self.run.step].cpu()
        if not recent.isfinite().all():
            raise self.diverged("the loss is", first + int(recent.isfinite().byte().argmin()) + 1)
        return float(recent[-1])

    def save(self) -> None:
        if rank() == 0:
            state = self.learner.state()
            if not torch.stack([tensor.isfinite().all() for tensor in state.values()]).all():
                raise self.diverged("the weights are", self.run.step)
            self.run.save(state | {"losses": self.losses[: self.run.step]})
        self.saved_step, self.saved_at = self.run.step, time.perf_counter()

    def finish_epoch(self) -> str:
        """Record the epoch that has just ended, save if it is time to, and return a summary."""
        run, config, learner = self.run, self.config, self.learner
        epoch = len(run.history)
        record: dict[str, Any] = {"epoch": epoch, "seconds": round(run.seconds, 3)}
        if epoch:
            record["loss"] = self.losses[: run.step][-self.batches.per_epoch :].mean().item()
        if rank() == 0:
            learner.model.eval()
            every = config.monitor_every or -(-config.epochs // 5)
            if epoch in (0, config.epochs) or epoch % every == 0:
                record |= self.measure(epoch)
            if self.callback:
                record = dict(self.callback(epoch, self.encoder) or {}) | record
            learner.model.train()
        run.history.append(record)
        due = time.perf_counter() - self.saved_at >= config.checkpoint_seconds
        if due or epoch in (0, config.epochs):
            self.save()
        return summary(record)

    def measure(self, epoch: int) -> dict[str, Any]:
        learner = self.learner
        try:
            record = self.monitor.measure(learner.model, learner.device, learner.precision)
        except FloatingPointError:
            raise self.diverged("the features are", self.run.step) from None
        if epoch and (
            how := collapse(record, sum(map(len, self.monitor.shown)), learner.model.needs_labels)
        ):
            record["collapsed"] = True
            advice = "a very short run may not have spread out yet; otherwise try a lower lr"
            warnings.warn(
                f"collapse at epoch {epoch}: {how} ({advice})", CollapseWarning, stacklevel=5
            )
        return record


def summary(record: Mapping[str, Any]) -> str:
    """One line on an epoch's record."""
    parts = [f"epoch {record['epoch']}", f"{record['seconds']:.0f} s"]
    if "loss" in record:
        parts.append(f"loss {record['loss']:.4g}")
    if "encoder" in record:
        parts.append(f"NESum {record['encoder']['nesum']:.1f}")
    if "accuracy" in record:
        parts.append(f"probe {record['accuracy']:.1%}")
    return "  ".join(parts)
