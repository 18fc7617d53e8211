"""Table 3: few labels on vision transformers. The smoke scale has a small convolutional net."""

from eigendecay.experiments.studies._shared.scales import TABLE_SETUPS
from eigendecay.experiments.studies._shared.tables import Column, run, table_at

__all__ = ["COST", "SCALES", "SUMMARY", "run"]

SUMMARY = "PMP against the linear probe on vision transformers"
COST = "25 core-minutes"
PAPER_COST = "ImageNet through ViT-B/16"

SCALES = {
    scale: table_at(
        scale,
        setup.vits,
        ("LP", "PMP", "PMPClassifier"),
        (Column(labels, (setup.test,)) for labels in setup.labels),
    )
    for scale, setup in TABLE_SETUPS.items()
}
