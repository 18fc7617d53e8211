"""Table 1: five ways to learn from few labels."""

from eigendecay.experiments.studies._shared.scales import TABLE_SETUPS
from eigendecay.experiments.studies._shared.tables import Column, run, table_at

__all__ = ["COST", "SCALES", "SUMMARY", "run"]

SUMMARY = "linear probe, linear MLP, PMP, fine-tuning and PMPClassifier with few labels"
COST = "33 core-minutes after fig3 and table3"
PAPER_COST = "ImageNet through 3 ResNet-50s; 375 fine-tunings"

SCALES = {
    scale: table_at(
        scale,
        setup.nets,
        ("LP", "MLP", "PMP", "NFT", "PMPClassifier"),
        (Column(labels, (setup.test,)) for labels in setup.labels),
    )
    for scale, setup in TABLE_SETUPS.items()
}
