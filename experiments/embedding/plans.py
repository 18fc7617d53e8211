"""What ``embed`` is to compute from images or from texts, split into parts."""

import hashlib
from collections.abc import Callable, Iterator

import numpy as np

from eigendecay.arrays import Array
from eigendecay.experiments.data.decoding import peak_of
from eigendecay.experiments.data.images import Images
from eigendecay.experiments.embedding.frozen import Frozen
from eigendecay.experiments.embedding.texts import FrozenText, distinct
from eigendecay.experiments.runtime.progress import progress_bar
from eigendecay.files.encoder_record import Record
from eigendecay.files.texts import Texts

ROWS_IN_A_PART = 2048
Advance = Callable[[int], object]


class ImagePlan:
    """``shares`` are the items of each part, and each gives ``copies`` rows.

    Row i of the output is row ``order[i]`` of the parts end to end. ``columns`` describe the rows.
    """

    def __init__(self, frozen: Frozen, images: Images, rows: Array) -> None:
        self.frozen, self.images, self.copies = frozen, images, max(frozen.copies, 1)
        self.shares = _split(rows, max(ROWS_IN_A_PART // self.copies, 1))
        self.order = np.arange(len(rows) * self.copies)
        known = {"y": images.labels, "ids": images.ids}
        self.columns = {k: v[rows].repeat(self.copies) for k, v in known.items() if v is not None}
        if frozen.copies:
            self.columns["copy"] = self.order % self.copies

    def names(self) -> tuple[str, list[str]]:
        """Digests of the inputs of the whole job, and of each part."""
        encoder = self.frozen.fingerprint()
        parts = [
            _digest(encoder, rows.tolist(), self.images.take(rows).fingerprint(dated=True))
            for rows in self.shares
        ]
        return _digest(*parts), parts

    def record(self) -> Record:
        """With the white level, if a sample of the images has 16-bit files."""
        record, folder, white = self.frozen.record(), self.images.folder, self.images.white
        if folder and white:
            peaks = (peak_of(folder / name) for name in self.images.sample(8).items)
            if levels := [white.given(peak) for peak in peaks if peak]:
                record["preprocessing"]["white"] = max(levels)
        return record

    def compute(self, share: Array, advance: Advance) -> Array:
        blocks = []
        for block in self.frozen.features(self.images, share):
            blocks.append(block)
            advance(len(block))
        return np.concatenate(blocks)

    def warn(self) -> None:
        """Images are warned of as they are read."""


class TextPlan:
    """As ``ImagePlan``. A repeated text is embedded once, so its rows are exactly equal."""

    copies = 1

    def __init__(self, frozen: FrozenText, sheet: Texts) -> None:
        self.frozen, self.column = frozen, sheet.column
        texts, self.order = distinct(sheet.texts)
        self.shares = _split(texts, ROWS_IN_A_PART)
        known = sheet.ids if sheet.labels is None else {"y": sheet.labels} | sheet.ids
        self.columns = {name: cells.astype(str) for name, cells in known.items()}

    def names(self) -> tuple[str, list[str]]:
        encoder = [self.frozen.record[key] for key in ("weights", "preprocessing", "precision")]
        parts = [_digest(encoder, texts.tolist()) for texts in self.shares]
        columns = {name: cells.tolist() for name, cells in self.columns.items()}
        return _digest(parts, self.order.tolist(), columns), parts

    def record(self) -> Record:
        return self.frozen.record | {"column": self.column}

    def compute(self, share: Array, advance: Advance) -> Array:
        return self.frozen.features(share, advance)

    def warn(self) -> None:
        self.frozen.warn_of_cut_texts()


Plan = ImagePlan | TextPlan


def computed(plan: Plan, shares: list[Array], progress: bool) -> Iterator[Array]:
    """The features of each of ``shares``, under one progress bar."""
    with progress_bar(progress) as bar:
        task = bar.add_task("embedding", total=plan.copies * sum(map(len, shares)))
        for share in shares:
            yield plan.compute(share, lambda rows: bar.advance(task, rows))
    plan.warn()


def _split(items: Array, step: int) -> list[Array]:
    return [items[start : start + step] for start in range(0, len(items), step)]


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]
