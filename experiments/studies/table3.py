"""Table 3: few labels on a vision transformer. The smoke scale has a small convolutional net."""

from dataclasses import replace

from eigendecay.experiments.studies._shared.scales import CIFAR10, TABLE_SETUPS, few_labels
from eigendecay.experiments.studies._shared.tables import Column, Table, run

__all__ = ["COST", "SCALES", "SUMMARY", "run"]

SUMMARY = "PMP against the linear probe on a vision transformer"
COST = "4 core-minutes"
PAPER_COST = "ImageNet through ViT-B/16"

# On a CPU the images cost more than the probes, so there are fewer of them and more draws.
_TABLE_SETUPS = TABLE_SETUPS | {
    "cpu": replace(
        TABLE_SETUPS["cpu"],
        labels=few_labels(replace(CIFAR10, limit=5000), draws=(20, 20, 5)),
        test=CIFAR10.test(2000),
    )
}
SCALES = {
    scale: Table(
        (setup.vit,),
        ("LP", "PMP", "PMPClassifier"),
        tuple(Column(labels, (setup.test,)) for labels in setup.labels),
        setup.grid,
    )
    for scale, setup in _TABLE_SETUPS.items()
}
