"""Table 4: Table 1's models on ImageNetV2. Below paper scale, shifted test images stand for it."""

from dataclasses import replace

from eigendecay.experiments.studies._shared.scales import BENCHMARKS
from eigendecay.experiments.studies._shared.tables import Column, Table, run
from eigendecay.experiments.sweeps.inputs import Source

__all__ = ["COST", "SCALES", "SUMMARY", "run"]

SUMMARY = "Table 1's models on test images from another distribution"
COST = "6 core-minutes after table1"
PAPER_COST = "after table1, 6 fine-tunings"


def _tests(scale: str, test: Source) -> tuple[Source, ...]:
    if scale == "paper":
        splits = ("matched-frequency", "threshold0.7", "top-images")
        return tuple(Source("imagenetv2", split) for split in splits)
    return tuple(replace(test, limit=4000, shift=s) for s in ("blurred", "noisy", "rotated"))


SCALES = {
    scale: Table(
        bench.nets,
        ("LP", "PMP", "NFT", "PMPClassifier"),
        tuple(Column(labels, _tests(scale, bench.test)) for labels in bench.labels[1:]),
        bench.grid,
    )
    for scale, bench in BENCHMARKS.items()
}
