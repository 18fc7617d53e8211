"""The one training loop."""

import time
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor

from eigendecay.experiments.data.images import Images
from eigendecay.experiments.data.sources import Data
from eigendecay.experiments.encoders.networks import Encoder
from eigendecay.experiments.monitor import CollapseWarning, Monitor, collapse
from eigendecay.experiments.objectives import find_objective
from eigendecay.experiments.runs import CHECKPOINT, Run
from eigendecay.experiments.runtime.distributed import rank
from eigendecay.experiments.runtime.hardware import pick_precision, seed_layers
from eigendecay.experiments.runtime.progress import progress_bar
from eigendecay.experiments.training.batches import Batches, ready
from eigendecay.experiments.training.calibration import Calibration
from eigendecay.experiments.training.inputs import fit_whitening
from eigendecay.experiments.training.learner import Learner

Callback = Callable[[int, Encoder], Mapping[str, Any] | None]
_GPU_STEPS_BETWEEN_CHECKS = 50


class DivergedError(ValueError):
    """The loss or the weights stopped being finite."""


class Training:
    """Takes a run from its last checkpoint to its end. It reseeds torch's global generators."""

    def __init__(
        self,
        run: Run,
        data: Data,
        images: Images,
        missing: list[str],
        device: torch.device,
        callback: Callback | None,
    ) -> None:
        config = run.config
        self.run, self.config, self.callback = run, config, callback
        objective, size = run.objective or find_objective(config.method), run.inputs["size"]
        images = ready(images, size)
        self.batches = Batches(images, config, size, objective.view_count, device)
        torch.default_generator.manual_seed(config.seed)
        model = run.new_model(self.batches.classes)
        if model.encoder.feature_count(self.batches.views.size) != model.encoder.feature_count():
            raise ValueError("the views have another size than the images, and give other features")
        fit_whitening(model, images)
        precision = pick_precision(config.precision, device)
        self.learner = Learner(model, self.batches.views, device, precision)
        self.losses = torch.zeros(config.epochs * self.batches.per_epoch, device=device)
        if config.beta is not None:
            self.calibration = Calibration(images, size, self.batches.batch_size, len(self.losses))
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
                lr = config.lr_at(run.step, len(self.losses), self.learner.model.peak_lr)
                seed_layers(self.learner.device, config.seed, run.step, rank())
                self.losses[run.step] = self.learner.step(batch, lr)
                run.step += 1
                if run.step == 1:
                    self.learner.forget_initial_statistics()
                if (steering := self.learner.steering) and self.calibration.is_due(run.step):
                    self.checked_loss(stride)
                    excess = self.calibration.excess(self.learner.model, steering.penalty.beta)
                    steering.correct(excess, run.step / len(self.losses))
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
        """The latest loss, if all since the last check are finite. The host waits for it."""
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
                record = dict(self.callback(epoch, learner.model.encoder) or {}) | record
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
