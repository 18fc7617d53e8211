"""Running images through an encoder that does not learn."""

import hashlib
from collections.abc import Iterable, Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from eigendecay.arrays import Array
from eigendecay.experiments.config import VIEWS, choose
from eigendecay.experiments.data.images import Images
from eigendecay.experiments.data.prefetch import read_ahead
from eigendecay.experiments.embedding.records import image_record
from eigendecay.experiments.embedding.texts import (
    FrozenText,
    as_texts,
    distinct,
    refuse_image_options,
)
from eigendecay.experiments.pretrained.loading import load_encoder
from eigendecay.experiments.pretrained.processors import Inputs, ProcessorFraming
from eigendecay.experiments.runtime.hardware import autocast, fast_kernels, pick_device, send
from eigendecay.experiments.training.batches import cropped
from eigendecay.files.encoder_record import Record

_PIXELS_IN_A_BATCH = {"cpu": 16 * 224**2, "cuda": 256 * 224**2}


class Frozen:
    """A private copy of an encoder, so that the caller's keeps its mode, device and buffers."""

    def __init__(
        self,
        encoder: str | Path | nn.Module,
        size: int | None,
        device: torch.device,
        batch_size: int | None,
        precision: str,
        copies: int,
        seed: int,
    ) -> None:
        choose("precision", precision, ("float32", "bfloat16"))
        if copies < 0 or seed < 0 or (batch_size is not None and batch_size < 1):
            raise ValueError("copies and seed must be at least 0, and batch_size at least 1")
        if isinstance(encoder, str | Path):
            own: Any = load_encoder(encoder, size)
        elif size is None and hasattr(encoder, "framing"):
            own = deepcopy(encoder)
        else:
            raise ValueError("a network must come as an Encoder, whose framing sets the size")
        self.encoder, self.framing, self.device = own.eval().to(device), own.framing, device
        fitting = _PIXELS_IN_A_BATCH[device.type] // self.framing.size**2
        self.batch_size = batch_size or min(max(fitting, 1), 256 if device.type == "cpu" else 1024)
        self.precision, self.copies, self.seed = precision, copies, seed
        self.source = encoder

    def record(self) -> Record:
        return image_record(self.source, self.encoder, self.framing, self.precision)

    def fingerprint(self) -> str:
        settings = self.encoder, self.framing, self.precision, self.copies, self.seed
        digest = hashlib.sha256(repr(settings).encode())
        for tensor in self.encoder.state_dict().values():
            digest.update(tensor.cpu().contiguous().view(-1).view(torch.uint8).numpy().data)
        return digest.hexdigest()

    def _augmented(self, images: Images, rows: Array) -> Iterator[Tensor]:
        def copies_of(row: int) -> Array:
            rng = np.random.default_rng([self.seed, row])
            crops = cropped(images, row, VIEWS["crop-flip"], rng, self.copies, self.framing.size)
            return np.where(rng.random((self.copies, 1, 1, 1)) < 0.5, crops[:, :, ::-1], crops)

        step = max(self.batch_size // self.copies, 1)
        batches = (rows[start : start + step].tolist() for start in range(0, len(rows), step))
        for batch in read_ahead(copies_of, batches):
            yield send(batch.flatten(0, 1), self.device)

    def _batches(self, images: Images, rows: Array) -> Iterator[Tensor | list[Inputs]]:
        if self.copies:
            pixels = self._augmented(images, rows)
        elif isinstance(self.framing, ProcessorFraming):
            return self.framing.batches(images.take(rows), self.batch_size)
        else:
            pixels = images.take(rows).batches(self.framing, self.batch_size, self.device)
        return (batch / 255 for batch in pixels)

    def features(self, images: Images, rows: Array) -> Iterator[Array]:
        """The features of ``images[rows]``, a batch at a time."""
        names, done = np.repeat(images.ids[rows], max(self.copies, 1)), 0
        for batch in self._batches(images, rows):
            with torch.inference_mode(), autocast(self.device, self.precision):
                X = self.encoder(batch).float().cpu().numpy()
            if X.ndim != 2:
                raise ValueError(f"the encoder must give one vector an image, not shape {X.shape}")
            if not (finite := np.isfinite(X).all(1)).all():
                raise ValueError(
                    f"the features of image {names[done + finite.argmin()]} are not finite"
                )
            done += len(X)
            yield X


def features(
    images: Images | Iterable[str],
    encoder: str | Path | nn.Module,
    *,
    size: int | None = None,
    copies: int = 0,
    seed: int = 0,
    batch_size: int | None = None,
    precision: str = "float32",
    device: str = "auto",
) -> Array:
    """The float32 features (n, dim) of ``images``, or of a list of texts.

    For images, ``encoder`` is an ``Encoder``, a ``PMPEncoder``, or a source for ``load_encoder``
    with perhaps a ``size``. For texts it is a ``SentenceTransformer``, or the name or folder of
    one. It is copied, and run in evaluation mode at ``precision``: ``"float32"`` or ``"bfloat16"``.
    ``device`` is ``"auto"``, ``"cpu"`` or ``"cuda"``.

    With ``copies``, each image gives that many consecutive rows instead: of random crops and flips
    of it (He & Ozay, Appendix C.5), which ``seed`` fixes.
    """
    with fast_kernels(place := pick_device(device)):
        if isinstance(images, Images):
            frozen = Frozen(encoder, size, place, batch_size, precision, copies, seed)
            return np.concatenate(list(frozen.features(images, np.arange(len(images)))))
        refuse_image_options(size=size, copies=copies)
        texts, order = distinct(as_texts(images))
        reader = FrozenText(encoder, place, batch_size, precision)
        X: Array = reader.features(texts)[order]
        reader.warn_of_cut_texts()
        return X
