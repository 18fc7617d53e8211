"""Table 4: Table 1's models on ImageNetV2. Below paper scale, shifted test images stand for it."""

from dataclasses import replace

from eigendecay.experiments.studies._shared.scales import TABLE_SETUPS
from eigendecay.experiments.studies._shared.tables import Column, run, table_at
from eigendecay.experiments.sweeps.inputs import Source

__all__ = ["COST", "SCALES", "SUMMARY", "run"]

SUMMARY = "Table 1's models on test images from another distribution"
COST = "12 core-minutes after table1"
PAPER_COST = "after table1, 6 fine-tunings"


def _tests(scale: str, test: Source) -> tuple[Source, ...]:
    if scale == "paper":
        splits = ("matched-frequency", "threshold0.7", "top-images")
        return tuple(Source("imagenetv2", split) for split in splits)
    limit = 700 if scale == "cpu" else 4000
    return tuple(replace(test, limit=limit, shift=s) for s in ("blurred", "noisy", "rotated"))


SCALES = {
    scale: table_at(
        scale,
        setup.nets,
        ("LP", "PMP", "NFT", "PMPClassifier"),
        (Column(labels, _tests(scale, setup.test)) for labels in setup.labels[1:]),
    )
    for scale, setup in TABLE_SETUPS.items()
}
