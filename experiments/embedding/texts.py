"""Running texts through an encoder that does not learn."""

import warnings
from collections.abc import Callable, Iterable
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from torch import nn

from eigendecay.arrays import Array
from eigendecay.experiments.config import choose
from eigendecay.experiments.embedding.records import text_record, token_limit
from eigendecay.experiments.pretrained.text_models import (
    check_reads_texts,
    drop_unused_pooler,
    load_text_encoder,
)
from eigendecay.experiments.runtime.hardware import autocast
from eigendecay.files.labels.values import as_text

_TOKENS_IN_A_BATCH = {"cpu": 1024, "cuda": 32768}
_CHARACTERS_PER_TOKEN = 12  # More than most texts have. Any that has more is passed on whole.


class FrozenText:
    """A private copy of a ``SentenceTransformer``, with the ``record`` that describes it."""

    def __init__(
        self,
        encoder: str | Path | nn.Module,
        device: torch.device,
        batch_size: int | None,
        precision: str,
    ) -> None:
        choose("precision", precision, ("float32", "bfloat16"))
        if batch_size is not None and batch_size < 1:
            raise ValueError(f"batch_size must be at least 1, got {batch_size}")
        if isinstance(encoder, str | Path):
            model = load_text_encoder(encoder)
        elif hasattr(encoder, "encode") and hasattr(encoder, "modalities"):
            check_reads_texts(model := deepcopy(encoder), "the encoder")
            for module in list(model.modules()):
                drop_unused_pooler(module)
        else:
            raise ValueError("an encoder of texts must be a name, a path or a SentenceTransformer")
        try:
            self.record = text_record(encoder, model, precision)
        except ValueError as error:  # Such as a tokenizer that cannot pad.
            raise ValueError(f"cannot embed texts with {encoder}: {error}") from error
        self.model, self.limit = model.float().eval().to(device), token_limit(model)
        self.device, self.batch_size, self.precision = device, batch_size, precision
        self.seen = self.cut = 0

    def features(self, texts: Array, advance: Callable[[int], object] = int) -> Array:
        """One row per text. Batches hold texts of like length in tokens, so little is padding."""
        inputs, lengths = self._measured(texts.tolist())
        order, blocks, done = np.argsort(-lengths, kind="stable"), [], 0
        while done < len(order):
            longest = lengths[order[done]]
            size = self.batch_size or max(_TOKENS_IN_A_BATCH[self.device.type] // (longest or 1), 1)
            batch = [inputs[row] for row in order[done : done + size]]
            padded = batch if longest else [*batch, "a"]  # A network cannot take zero tokens.
            with autocast(self.device, self.precision):
                X = self.model.encode(padded, batch_size=len(padded), show_progress_bar=False)
            blocks.append(np.asarray(X[: len(batch)], np.float32))
            done += len(batch)
            advance(len(batch))
        X = np.concatenate(blocks)[np.argsort(order)]
        if not (finite := np.isfinite(X).all(1)).all():
            raise ValueError(f"the features of {texts[finite.argmin()][:60]!r} are not finite")
        return X

    def warn_of_cut_texts(self) -> None:
        if self.cut:
            warnings.warn(
                f"{self.cut:,} of {self.seen:,} distinct texts were cut to the {self.limit:,} "
                "tokens that the encoder reads",
                stacklevel=3,
            )

    def _measured(self, texts: list[str]) -> tuple[list[str], Array]:
        """The texts without most of any part that will not be read, and their lengths."""
        tokenizer = getattr(self.model, "tokenizer", None)
        if not (self.limit and callable(tokenizer)):
            return texts, np.array([len(text) // 4 + 1 for text in texts])
        span = _CHARACTERS_PER_TOKEN * self.limit
        heads = [text[:span] for text in texts]
        chunks = (heads[start : start + 256] for start in range(0, len(heads), 256))
        tokens = (tokenizer(chunk, verbose=False)["input_ids"] for chunk in chunks)
        lengths = np.array([len(each) for chunk in tokens for each in chunk])
        self.seen, self.cut = self.seen + len(texts), self.cut + int((lengths > self.limit).sum())
        # With a margin, since the head's last word may be cut in two.
        spare = (lengths > 1.25 * self.limit + 16) & (tokenizer.truncation_side == "right")
        inputs = [head if s else text for head, text, s in zip(heads, texts, spare, strict=True)]
        return inputs, np.minimum(lengths, self.limit)


def as_texts(given: Iterable[object]) -> Array:
    """As a table's cells are read: None and NaN are empty, and outer spaces are dropped."""
    cells = [] if isinstance(given, str | Path) else list(given)
    if not cells or not all(cell is None or isinstance(cell, str | float) for cell in cells):
        raise ValueError("give Images, as from load_images or from_arrays, or a list of texts")
    return as_text("texts", np.array(cells, object))


def distinct(texts: Iterable[str]) -> tuple[Array, Array]:
    """Each text once, in order of first appearance, and every text's place among those."""
    places: dict[str, int] = {}
    order = np.array([places.setdefault(text, len(places)) for text in texts])
    return np.array(list(places), object), order


def refuse_image_options(**given: object) -> None:
    if names := [name for name, value in given.items() if value]:
        raise ValueError(f"{names[0]} is an option for images, not texts")
