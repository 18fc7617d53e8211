"""Features of new images or texts, made as a model's record says that its own were."""

from pathlib import Path

import numpy as np

from eigendecay.arrays import Array
from eigendecay.experiments.data.decoding import WhiteLevel
from eigendecay.experiments.data.image_files import image_names
from eigendecay.experiments.data.images import Images
from eigendecay.experiments.data.sources import load_images
from eigendecay.experiments.embedding.frozen import Frozen
from eigendecay.experiments.embedding.plans import ImagePlan, Plan, TextPlan, computed
from eigendecay.experiments.embedding.texts import FrozenText
from eigendecay.experiments.runtime.hardware import fast_kernels, pick_device
from eigendecay.files.encoder_record import Record, mismatch
from eigendecay.files.labels.values import Columns
from eigendecay.files.texts import Texts


class _RecordedWhite(WhiteLevel):
    """The model's level, so that an image's brightness does not depend on the others here."""

    def __init__(self, folder: Path, level: int) -> None:
        super().__init__(folder)
        self.level = level

    def given(self, peak: int) -> int:
        if peak > self.level:
            raise ValueError(f"it peaks at {peak}, and in the model's images {self.level} is white")
        return self.level


def features_as_recorded(
    record: Record, encoder: str, items: Path | Texts, batch_size: int | None, device: str
) -> tuple[Array, Columns]:
    """The features and ids of ``items``, if ``encoder`` is the one that ``record`` describes."""
    place, settings, precision = pick_device(device), record["preprocessing"], record["precision"]
    plan: Plan
    if isinstance(items, Texts):
        plan, ids = TextPlan(FrozenText(encoder, place, batch_size, precision), items), items.ids
        found = plan.record()
    else:
        images = _every_image(items, settings.get("white"))
        frozen = Frozen(encoder, settings["size"], place, batch_size, precision, 0, 0)
        plan, ids = ImagePlan(frozen, images, np.arange(len(images))), {"ids": images.ids}
        found = frozen.record()
    if made_by := mismatch(found, record):
        raise ValueError(
            f"{encoder} is {made_by[0]}, but the model needs {made_by[1]}: say where that is with "
            "--encoder"
        )
    with fast_kernels(place):
        X = np.concatenate(list(computed(plan, plan.shares, progress=True)))
    return X[plan.order], {name: cells.astype(str) for name, cells in ids.items()}


def _every_image(path: Path, white: int | None) -> Images:
    """Subfolders need not be classes or splits here."""
    if not path.is_dir():
        return load_images(path)
    level = _RecordedWhite(path, white) if white else None
    return Images(np.array(image_names(path)), None, path, level)
